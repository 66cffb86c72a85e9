-- Checks some of the records in one of the four hashes of them.
-- The counts and lines of those deleted are made again later.
-- Request: key, names.
-- Include: findings, rooms/gate
-- Full Redis: frees
local KINDS = {
  rooms = {'room', ROOM}, ['limits:records'] = {'limit', LIMIT}, lines = {'line', PLACE},
  workers = {'worker', {id = 'string', name = 'string', routes = 'table'}},
}
local key, kind, shape = prefix .. request.key, unpack(KINDS[request.key])
for _, name in ipairs(request.names) do
  local stored = call('HGET', key, name)
  if stored and not readable(stored, shape) and finds(kind, name) then
    call('HDEL', key, name)
    if kind == 'limit' then Limit.open(Limit.get(name)) end  -- which reads from its log what it has spent
  end
end
return found
