-- Cancels, or runs again, those of some jobs that are still in one of the states. jobs/engine/bulk.py is the same.
-- Request: ids, states, retry. Result: how many of the jobs it came to, and how many it changed.
-- Include: states
-- Full Redis: decides
if request.retry then refuse_if_full() else allow_if_full() end
local states, seen, changed = {}, 0, 0
for _, state in ipairs(request.states) do states[state] = true end
for _, id in ipairs(request.ids) do
  local job = Job.get(id)
  seen = seen + 1
  if job and states[job.state] then
    changed = changed + 1
    if request.retry then
      Job.reopen(job)
      Job.launch(Job.redraft(job), true)
    else
      Job.cancel(job)
    end
  end
  if Bytes.over_limit() then break end
end
return Outbox.reply({seen, changed})
