-- Gives a job that has not started another due time. A message of it in the broker is dropped if it comes before then.
-- Request: id, times (due or delay; deadline or lifetime). Result: moved, too_late or past_deadline.
-- Include: states
local job, times = Job.get(request.id), request.times
if not job or job.state == 'running' or ENDED[job.state] or Job.expire_if_late(job)
  or (job.held_by_host and job.state ~= 'scheduled') then
  return Outbox.reply('too_late')
end
local due = math.max(times.due or now + (times.delay or 0), now)
local within = not times.deadline and (times.lifetime or job.start_within) or nil
local deadline = within and due + within or times.deadline or job.deadline
if deadline and deadline <= due then return Outbox.reply('past_deadline') end
job.due, job.deadline, job.start_within = due, deadline, within
Job.save(job)
if job.state == 'scheduled' or due > now then
  Job.release(job)
  job.front = nil
  Job.proceed(job, 'rescheduled')
end
return Outbox.reply('moved')
