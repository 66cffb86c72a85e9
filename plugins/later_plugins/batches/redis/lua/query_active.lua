-- A page of batches, furthest timer first. One that waits only for its members has none, and so leads.
-- Request: latest (timer), skip, count.
-- Include: jobs/readable
-- Full Redis: reads
local found = {}
local ids = call('ZREVRANGEBYSCORE', prefix .. 'batches', int(request.latest), '-inf',
  'LIMIT', int(request.skip), request.count)
for _, id in ipairs(ids) do
  local stored = redis.pcall('HGET', prefix .. 'batch:' .. id, 'record')
  found[#found + 1] = readable(stored, 'uid')
end
return found
