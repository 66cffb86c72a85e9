-- One look by a caller who waits in place: joins the line, or keeps the place for another lease, and starts if it may.
-- It starts the callers ahead of it too, so a dead one holds nobody up, and does a pump's work, as there may be none.
-- Request: draft, token. Reply: a verdict, and the milliseconds until something is due.
-- Include: jobs/states, gate
Gate.declare(request.draft.rooms, true, true)
local job, next_time = Job.get(request.draft.id), now
local again = job and job.state == 'running'
if again then Job.unstart(job, true) end
job = job or Job.create(request.draft)
job.deadline = now + request.lease
Job.save(job)
if job.state ~= 'waiting' then Job.start_or_line_up(job, request.token, again) end

if job.state == 'waiting' then next_time = Job.tick(CALLER_BUDGET) else Limit.forget_idle(CALLER_BUDGET) end
for _ = 1, MOST_CALLERS_STARTED do
  local first_caller = job.state == 'waiting' and Gate.next(HERE_ROUTE, {})
  if not first_caller then break end
  Job.start(first_caller, request.token)
  if first_caller ~= job then Outbox.notify_workers(HERE_ROUTE) end
end
next_time = math.min(next_time, select(2, first(Due.key(HERE_ROUTE))) or NEVER)
return {verdict = Job.verdict(job), wait = math.max(next_time - now, 0)}
