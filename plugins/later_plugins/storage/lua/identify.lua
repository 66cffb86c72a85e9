-- Gives an empty namespace an id, a format and the time of its making, and returns those that it has.
-- Request: id, format.
-- Full Redis: decides
local stored = call('HMGET', meta, 'id', 'format', 'created', 'upgrading', 'upgraded')
local id, format, created = stored[1], tonumber(stored[2]) or request.format, tonumber(stored[3]) or 0
if not (id and stored[2]) and format <= request.format then
  allow_if_full()
  if not id then id, created = request.id, now end
  call('HSET', meta, 'id', id, 'format', format, 'created', int(created))
end
return {id = id, format = format, created = created, upgrading = stored[4] ~= false, upgraded = stored[5] ~= false}
