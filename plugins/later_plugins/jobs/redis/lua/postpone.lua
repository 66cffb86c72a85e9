-- Puts a running job back, first in its lane, and pauses its rooms. With no room to pause it waits alone.
-- Request: id, token, delay, rooms (names), most_times, most_wait, guessed.
-- Result: a verdict; `run` if it has waited too much.
-- Include: states
-- Full Redis: frees
local job = Job.get(request.id)
if not job or job.state ~= 'running' or job.token ~= request.token then
  return {action = 'drop', state = job and job.state or ''}
end
Tally.in_rooms('refused', request.rooms)
local postponed = job.postponed or {times = 0, since = now}
local delay, guessed = request.delay, request.guessed or request.delay < NO_WAIT
if delay < NO_WAIT then
  delay = math.min(FIRST_BACKOFF * 2 ^ math.min(postponed.times, MOST_DOUBLINGS), LONGEST_BACKOFF)
end
if postponed.times >= request.most_times or now + delay - postponed.since > request.most_wait then
  return {action = 'run', state = job.state}
end
job.postponed, job.front = {times = postponed.times + 1, since = postponed.since}, true
if not (job.needs and Gate.pause(job, request.rooms, now + delay, guessed)) then job.due = now + delay end
Job.release(job)
job.state = 'queued'  -- if it ends here, its host has seen no outcome
Job.proceed(job, 'told to wait')
return ENDED[job.state] and Job.drop_verdict(job) or Job.verdict(job)
