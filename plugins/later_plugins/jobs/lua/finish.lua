-- Commits an attempt's outcome, unless another worker has the job by now.
-- Request: id, attempt, token, state, value, failure, detail. Result: whether it counted.
local job = Job.get(request.id)
local started = job and job.state == 'running' and job.token == request.token
-- A host can also end a job that it never started.
local unstarted = job and job.state == 'queued' and job.attempt == request.attempt
if not started and not (unstarted and ENDED[request.state]) then return Outbox.reply(false) end

if ENDED[request.state] then
  Job.finish(job, request.state, request.value, request.failure, true)
else
  local retrying = request.state == 'retrying'
  Gate.leave(job, retrying and 'retrying' or nil)
  if retrying then job.attempt = job.attempt + 1 end
  Job.enqueue(job, request.detail, true)
  job.retrying = retrying or nil
end
return Outbox.reply(true)
