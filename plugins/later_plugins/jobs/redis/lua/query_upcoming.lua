-- The first scheduled jobs among the nearest timers, where leases stand too.
-- Request: count.
-- Include: readable
-- Full Redis: reads
local found = {}
for _, id in ipairs(call('ZRANGE', prefix .. 'jobs:timers', 0, UPCOMING_SAMPLE - 1)) do
  local stored = redis.pcall('HGET', prefix .. 'job:' .. id, 'record')
  local job = readable_job(id, stored)
  if job and job.state == 'scheduled' then table.insert(found, job) end
  if #found == request.count then break end
end
return found
