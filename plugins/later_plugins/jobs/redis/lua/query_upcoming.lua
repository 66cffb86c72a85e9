-- The first scheduled jobs among the nearest timers, where leases stand too.
-- Request: count.
-- Include: stored
-- Full Redis: reads
local found = {}
for _, id in ipairs(call('ZRANGE', prefix .. 'jobs:timers', 0, UPCOMING_SAMPLE - 1)) do
  local job = Stored.read(id)
  if job and job.state == 'scheduled' then table.insert(found, job) end
  if #found == request.count then break end
end
return found
