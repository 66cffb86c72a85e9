-- A page of runs, newest first.
-- Request: skip, count. Reply: their records, with false for each that is unreadable.
-- Include: jobs/readable
-- Full Redis: reads
local found = {}
for at, id in ipairs(call('ZREVRANGE', prefix .. 'runs', int(request.skip), int(request.skip + request.count - 1))) do
  found[at] = readable(redis.pcall('HGET', prefix .. 'run:' .. id, 'record'), 'total') or false
end
return found
