-- Puts a running job back, first in its lane, and pauses its rooms. With no room to pause it waits alone.
-- Request: id, token, delay, rooms (names), most_times, most_wait. Result: a verdict; `run` if it has waited too much.
local job = Job.get(request.id)
if not job or job.state ~= 'running' or job.token ~= request.token then
  return {action = job and job.state == 'waiting' and 'park' or 'drop', state = job and job.state or ''}
end
local postponed = job.postponed or {times = 0, since = now}
if postponed.times >= request.most_times or now + request.delay - postponed.since > request.most_wait then
  return {action = 'run', state = job.state}
end
job.postponed, job.front = {times = postponed.times + 1, since = postponed.since}, true
Gate.leave(job)
if not Gate.pause(job, request.rooms, now + request.delay) then job.due = now + request.delay end
Job.proceed(job, false, 'told to wait')
return {action = 'park', state = job.state}
