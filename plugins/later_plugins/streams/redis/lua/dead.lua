-- A page of a group's dead list. Request: stream, group, start. Result: [[offset, deliveries, reason], event] for each.
-- Include: groups
-- Full Redis: reads
local stream = Log.get(request.stream)
local group, found = Group.get(stream, request.group), {}
if not group then return '[]' end
local key = Group.key(stream, group, 'dead')
for index, death in ipairs(call('ZRANGEBYSCORE', key, int(request.start), '+inf', 'LIMIT', 0, Log.page(stream))) do
  local copy = call('HGET', Group.key(stream, group, 'copies'), int(cjson.decode(death)[1]))
  found[index] = '[' .. death .. ',' .. copy .. ']'
end
return '[' .. table.concat(found, ',') .. ']'
