-- Starts an attempt, once however many copies of it there are. The same token starts it afresh.
-- Request: id, attempt, token, rooms, after (a success to record first: {id, attempt, token, value}). Result: a verdict.
local after = request.after
local last = after and Job.get(after[1])
if last and Job.answers_to(last, after[2], after[3], 'succeeded') then
  Job.finish(last, 'succeeded', type(after[4]) == 'string' and after[4] or nil, nil, true)
end

local job = Job.get(request.id)
if not job or job.attempt < request.attempt then return {action = 'unknown', state = ''} end
if job.attempt > request.attempt then return {action = 'drop', state = 'superseded'} end
if request.rooms then Gate.declare(request.rooms, true) end
return Job.start(job, request.token)
