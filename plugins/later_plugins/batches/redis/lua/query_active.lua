-- The batches with the furthest timers. One that waits only for its members has none, and so comes first.
-- Request: count.
-- Include: jobs/readable
-- Full Redis: reads
local found = {}
for _, id in ipairs(call('ZREVRANGE', prefix .. 'batches', 0, request.count - 1)) do
  local stored = redis.pcall('HGET', prefix .. 'batch:' .. id, 'record')
  found[#found + 1] = readable(stored, 'uid')
end
return found
