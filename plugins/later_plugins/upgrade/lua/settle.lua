-- Says whether a pump of the broker has been through every job and draft. With `names`, notes that one has.
-- Request: broker, names.
-- Full Redis: frees
local mark = 'upgraded ' .. request.broker
if request.names then
  for old in pairs(request.names) do call('HDEL', meta, 'schedules fired ' .. old, 'schedules since ' .. old) end
  call('HSET', meta, mark, now_text)
end
return {settled = call('HEXISTS', meta, mark) == 1}
