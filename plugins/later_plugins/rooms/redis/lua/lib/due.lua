-- When the jobs that wait for a limit are next looked at.
--   rooms:due:<route>      sorted set: the limits that jobs of a route wait for, by when the first may go
-- Include: jobs/outbox, limits
local Due = {}
local due_before = {}

function Due.key(route)
  return prefix .. 'rooms:due:' .. route
end

-- The limit whose line on a route is the next to be looked at, and when.
function Due.first(route)
  local limit_id, time = first(Due.key(route))
  due_before[route] = due_before[route] or time or NEVER
  return limit_id, time
end

-- Sets when a limit's line on a route is next looked at. Workers sleep until the first such time, so only an earlier
-- one needs a notification.
function Due.set(route, limit_id, time, only_earlier)
  if not due_before[route] then Due.first(route) end
  if not time then return call('ZREM', Due.key(route), limit_id) end
  if only_earlier then
    call('ZADD', Due.key(route), 'LT', int(time), limit_id)
  else
    call('ZADD', Due.key(route), int(time), limit_id)
  end
  if time < due_before[route] then Outbox.notify_workers(route) end
end

-- Has the first in each of the limit's lines looked at again, since capacity may have come early.
function Limit.wake_lines(limit)
  for route in pairs(limit.routes) do Due.set(route, limit.id, now, true) end
  local claim = limit.claim
  if claim and claim.grace then claim.expires = math.min(claim.expires, now + claim.grace) end
  Limit.save(limit)
end

function Limit.settle(limit, need, started, amount)
  if amount > need.cost then return Limit.charge(limit, amount - need.cost) end
  Limit.refund(limit, need.cost - amount, started, need.charge)
  Limit.wake_lines(limit)
end
