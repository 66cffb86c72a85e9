-- Reads a limit, or the totals of a keyed room. Spends nothing.
-- Request: room, limit (optional), rooms (the caller's definition, used if no worker declares one).
-- Include: limits
-- Full Redis: frees
local room = Room.get(request.room)
local declared = room.rules
if not next(declared) then
  room.rules = {}
  for _, rule in pairs(request.rooms or {}) do room.rules[rule.id] = rule end
end
local parked = prefix .. 'parked:' .. (request.limit or room.name)
local found = {
  now = now, waiting = call('ZCARD', parked), since = select(2, first(parked)),
  running = room.running, paused = room.paused or 0,
}
if not request.limit then return found end

local limit = Limit.get(request.limit)
local rules = Limit.open(limit)
found.running, found.paused, found.windows = limit.running, Limit.paused_until(limit), {}
found.backlog = limit.backlog
for _, rule in ipairs(rules) do
  if rule.failures then found.paused = math.max(found.paused, limit.open or 0) end
  if rule.concurrency then found.slots = math.min(found.slots or NEVER, rule.concurrency - limit.running) end
  if rule.times then
    -- When the part of the backlog that does not make whole windows could go.
    local rest = (limit.backlog - 1) % rule.capacity + 1
    table.insert(found.windows, {
      times = rule.times, period = rule.period, capacity = rule.capacity, rest = rest,
      used = Windows[rule.window].used(limit, rule), ready = Limit.room_for(limit, rule, rest),
    })
  end
end
for _, seen in ipairs(limit.observed) do
  if seen.expires > now then found.observed = math.min(found.observed or NEVER, seen.remaining) end
end
room.rules = declared  -- the caller's definition is not kept
Room.forget_rules()
return found
