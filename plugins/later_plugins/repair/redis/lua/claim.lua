-- With `turn`, claims the repair that a step has asked for. Without, says that it is done.
-- Result: whether it is claimed.
-- Full Redis: decides
local damaged = tonumber(call('HGET', meta, 'damaged'))
if not damaged or (request.turn and damaged > now) then return false end
allow_if_full()
if request.turn then
  call('HSET', meta, 'damaged', int(now + request.turn))
elseif damaged > 0 then
  call('HDEL', meta, 'damaged')
end
return request.turn ~= nil
