-- Declares a worker's rooms and its presence on its queues for one lease, and forgets workers that are gone.
-- Request: worker {id, name, routes}, rooms, leaving.
-- Include: common, plugins
-- Full Redis: frees
local function forget(id)
  local stored = read_record(prefix .. 'workers', id, {routes = 'table'})
  for _, route in ipairs(stored and stored.routes or {}) do
    call('ZREM', prefix .. 'route:' .. route, id)
  end
  call('HDEL', prefix .. 'workers', id)
  call('ZREM', prefix .. 'presence', id)
end

local worker, expires = request.worker, now + request.lease
for _, id in ipairs(due_in(prefix .. 'presence', 100)) do forget(id) end
forget(worker.id)
if request.leaving then return end

Gate.declare(request.rooms, true, true)
worker.expires = expires
call('HSET', prefix .. 'workers', worker.id, cjson.encode(worker))
call('ZADD', prefix .. 'presence', int(expires), worker.id)
for _, route in ipairs(worker.routes) do
  call('ZADD', prefix .. 'route:' .. route, int(expires), worker.id)
end
