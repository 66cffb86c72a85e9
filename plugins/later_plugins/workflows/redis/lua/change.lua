-- Cancels or retries a run, then does a share of its chores.
-- Request: id, action (none for the chores alone). Result: nothing for no such run, else count and more.
-- Include: workflows
-- Full Redis: decides
local run, count = Run.get(request.id), 0
if not run then return Outbox.reply(nil) end
local cancelling = request.action == 'cancel' or (run.stopped and not request.action)
if cancelling then allow_if_full() else refuse_if_full() end
if request.action == 'cancel' and not run.ended then
  count = 1
  if not run.stopped then Run.plan(run, 'review', 'all') end
  run.stopped = true
elseif request.action == 'retry' then
  count, run.stopped = run.failed + run.cancelled, nil
  if count > 0 then Run.plan(run, 'retry', 'all') else Run.save(run) end
end
Run.work(run)
return Outbox.reply({count = count, more = run.todo > 0})
