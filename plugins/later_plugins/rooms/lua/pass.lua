-- Charges a caller who need not wait and has no slot to hold, without making it a record.
-- Request: rooms, limit, cost. Reply: a receipt (started, charge), or null if it must `visit`.
Room.declare(request.rooms, true, true)
local limit = Limit.get(request.limit)
if limit.waiting > 0 then return nil end
for _, rule in ipairs(Limit.rules(limit)) do
  if rule.concurrency or rule.failures then return nil end
end
if Limit.ready(limit, {}, request.cost, 0) > now then return nil end
return {started = now, charge = Limit.charge(limit, request.cost)}
