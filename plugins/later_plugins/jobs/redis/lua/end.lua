-- Ends a job from outside, unless it is running or has ended.
-- Request: id, state, failure, seen (the host knows). Result: whether it is now in that state.
-- Include: states
-- Full Redis: frees
local job = Job.get(request.id)
if job and ENDED[job.state] then
  if request.seen and job.unannounced then Job.announce(job) end
elseif job and job.state ~= 'running' then
  Job.finish(job, request.state, nil, request.failure, request.seen)
end
return Outbox.reply(job ~= nil and job.state == request.state)
