-- Whether a job of the broker is running on a lease that has not been renewed for half its length.
-- Request: broker, budget. Result: found.
-- Include: records
-- Full Redis: frees
for _, id in ipairs(call('ZRANGEBYSCORE', TIMERS, '-inf', '(' .. int(NEVER), 'LIMIT', 0, request.budget)) do
  local job = Job.get(id)
  if job and job.state == 'running' and Job.broker(job) == request.broker and job.lease_ends - now <= job.lease / 2 then
    return {found = true}
  end
end
return {found = false}
