-- Ends a job from outside, unless it is running or has ended.
-- Request: id, state, failure, seen (the host knows). Result: whether it is now in that state.
local job = Job.get(request.id)
if job and job.state ~= 'running' and not ENDED[job.state] then
  Job.finish(job, request.state, nil, request.failure, request.seen)
end
return Outbox.reply(job ~= nil and job.state == request.state)
