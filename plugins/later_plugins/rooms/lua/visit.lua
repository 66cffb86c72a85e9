-- One look by a caller who waits in place: joins the line, or keeps the place for another lease, and starts if it may.
-- It does a pump's work meanwhile, since there may be none.
-- Request: draft, token. Reply: a verdict, and the milliseconds until something is due.
Gate.declare(request.draft.rooms, true, true)
local job, next_time = Job.get(request.draft.id), now
if not job then
  job = Job.create(request.draft)
  Job.proceed(job, true)
end
job.deadline = now + request.lease
Job.save(job)
if job.state == 'waiting' then
  next_time = Job.tick(50)
  call('HSET', meta, 'wake', int(math.min(next_time, now + 1000)))
end
local verdict = job.state == 'waiting' and {action = 'park', state = job.state} or Job.start(job, request.token)
return {verdict = verdict, wait = math.max(next_time - now, 0)}
