-- Charges a caller who need not wait and has no slot to hold, without making it a record.
-- Request: rooms, limit, cost, holder. Reply: a receipt (started, charge), or null if it must `poll_turn`.
-- A caller inside the turn `holder` needs no slot or place in line.
-- It gets a receipt, a `wait`, or null if it can never fit.
-- Include: jobs/tally, limits
Room.declare(request.rooms, true, true)
Limit.forget_idle(CALLER_BUDGET)  -- there may be no pump
local limit = Limit.get(request.limit)
if request.holder then
  if Limit.too_small(limit, request.cost) then return nil end
  local ready = Limit.ready(limit, {id = request.holder}, request.cost, -limit.running)
  if ready > now then return {wait = math.min(ready - now, request.lease)} end
else
  if limit.waiting > 0 then return nil end
  for _, rule in ipairs(Limit.rules(limit)) do
    if rule.concurrency or rule.failures then return nil end
  end
  if Limit.ready(limit, {}, request.cost, 0) > now then return nil end
end
Tally.in_rooms('passed', {limit.room})
return {started = now, charge = Limit.charge(limit, request.cost)}
