-- Commits an attempt's outcome, unless another worker has the job by now.
-- Request: id, attempt, token, state, value, failure, detail, resend_in. Result: whether it counted.
local job = Job.get(request.id)
if not (job and Job.answers_to(job, request.attempt, request.token, request.state)) then return Outbox.reply(false) end

local state = request.state
if state == 'returned' and request.failure then  -- it killed its process, and the host would try for ever
  job.losses = (job.losses or 0) + 1
  if job.losses >= MOST_LOSSES then state = 'failed' end
end

if ENDED[state] then
  Job.finish(job, state, request.value, request.failure, true)
else
  local retrying = request.state == 'retrying'
  Gate.leave(job, retrying and 'retrying' or nil)
  if retrying then job.attempt = job.attempt + 1 end
  Job.enqueue(job, request.detail, true)
  job.retrying, job.resend = retrying or nil, request.resend_in and true
  call('ZADD', prefix .. 'sent:' .. job.route, 'XX', int(now + (request.resend_in or 0)), job.id)
end
return Outbox.reply(true)
