-- A stream's record, schemas and groups, or only one `group`. Request: stream, group.
-- Include: groups
-- Full Redis: reads
local stream = Log.get(request.stream)
if not stream then return nil end
local groups = {}
for _, name in ipairs(request.group and {request.group} or call('HKEYS', Log.key(stream, 'groups'))) do
  local group = Group.get(stream, name)
  if group then table.insert(groups, {record = group, dead = call('ZCARD', Group.key(stream, group, 'dead'))}) end
end
return {stream = stream, schemas = not request.group and Log.schemas(stream) or nil, groups = groups}
