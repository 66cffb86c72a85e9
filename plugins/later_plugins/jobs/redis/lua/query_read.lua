-- Reads jobs without their results and payloads, which may be large.
-- Request: ids. Reply: those that exist.
-- Include: readable
-- Full Redis: reads
local found = {}
for _, id in ipairs(request.ids) do
  local stored = redis.pcall('HMGET', prefix .. 'job:' .. id, 'record', 'history', 'failure')
  local record = readable(stored[1], 'route')
  if record then
    record.id = id
    table.insert(found, {record = record, history = stored[2], failure = stored[3] or nil})
  end
end
return found
