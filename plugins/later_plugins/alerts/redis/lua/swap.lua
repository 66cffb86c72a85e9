-- Replaces the ledger unless another pump has, and forgets the facts that it has taken over.
-- Request: old, new, taken (a count for each kind). Reply: whether the ledger is now the new one.
-- Full Redis: frees
local key = prefix .. 'alerts'
local stored = call('HGET', key, 'ledger') or ''
if stored ~= request.old then return stored == request.new end
call('HSET', key, 'ledger', request.new)
for kind, taken in pairs(request.taken) do
  if tonumber(call('HGET', key, kind)) == taken then
    for place = 0, KEPT_ALERTS - 1 do call('HDEL', key, kind .. ':' .. int(place)) end
  end
end
return true
