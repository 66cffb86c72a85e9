-- Reads jobs without their results and payloads, which may be large.
-- Request: ids. Reply: those that exist.
-- Full Redis: reads
local found = {}
for _, id in ipairs(request.ids) do
  local stored = call('HMGET', prefix .. 'job:' .. id, 'record', 'history', 'failure')
  if stored[1] then
    local record = cjson.decode(stored[1])
    record.id = id
    table.insert(found, {record = record, history = stored[2], failure = stored[3] or nil})
  end
end
return found
