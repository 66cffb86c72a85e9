-- Deletes a group, and removes what was kept for its sake. Request: stream, group. Result: whether there was one.
-- Include: groups
-- Full Redis: frees
local stream = Log.get(request.stream)
local group = Group.get(stream, request.group)
if not group then return false end
call('HDEL', Log.key(stream, 'groups'), group.name)
for _, part in ipairs({'held', 'due', 'dead', 'copies'}) do call('UNLINK', Group.key(stream, group, part)) end
stream.subscriptions = stream.subscriptions
  - call('ZREM', prefix .. 'streams:declared', stream.name .. ' ' .. group.name)
Log.trim(stream, Log.page(stream))
Log.save(stream)
return true
