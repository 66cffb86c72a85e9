-- Starts an attempt, once however many copies of it there are. The same token starts it afresh.
-- Request: id, attempt, token, rooms. Result: a verdict.
local job = Job.get(request.id)
if not job or job.attempt < request.attempt then return {action = 'unknown', state = ''} end
if job.attempt > request.attempt then return {action = 'drop', state = 'superseded'} end
Gate.declare(request.rooms, true)
return Job.start(job, request.token)
