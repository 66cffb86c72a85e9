-- A message that is limited, early or a new attempt has reached a worker: starts it, keeps it, or drops it as a copy.
-- Request: draft, ticketed (the message names its record), redelivered, slot_is_free. Result: a verdict.
-- The draft's `arrival` is the token of a start.
-- Include: states, allowance
-- Full Redis: decides
if request.ticketed and Stored.exists(request.draft.id) then
  draw_on_allowance()
else
  refuse_if_full()
end
local draft = request.draft
local job = Job.get(draft.id)
if draft.rooms then Gate.declare(draft.rooms, true) end

if job and job.arrival == draft.arrival then  -- the first reply was lost
  if ENDED[job.state] or (job.state == 'running' and job.token ~= draft.arrival) then return Job.drop_verdict(job) end
  return Job.verdict(job)
end
if job and not request.ticketed and not (request.redelivered and job.message_digest == draft.message_digest) then
  if not ENDED[job.state] then return {action = 'id_in_use', state = job.state} end
  job = nil
end

if not job then
  job = Job.create(draft)
else
  local newer = draft.attempt > job.attempt
  if not newer then Job.leave_broker(job) end
  if not newer and (draft.attempt < job.attempt or job.state ~= 'queued') then return Job.drop_verdict(job) end
  if ENDED[job.state] then Job.reopen(job) end
  Job.release(job, job.state == 'running' and 'retrying' or nil)
  if job.state == 'running' then job.state = 'queued' end
  Job.replace_message(job, draft, newer)
  job.attempt, job.arrival = draft.attempt, draft.arrival
end
job.known_to_host, job.published = true, now

if Job.keep_back(job) then return ENDED[job.state] and Job.drop_verdict(job) or Job.verdict(job) end
if request.slot_is_free then Job.start_or_line_up(job, draft.arrival) else Job.line_up(job) end
return Job.verdict(job)
