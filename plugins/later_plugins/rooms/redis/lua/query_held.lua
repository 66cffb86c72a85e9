-- Counts a room's keys, and those that each cause holds, and names some of them.
-- Request: room, causes, count. Reply: see HeldKeys.
-- Full Redis: reads
local index = prefix .. 'room-keys:' .. request.room
local found = {waiting = call('ZCOUNT', index, '-inf', int(NEVER)), counts = {}, some = {}}
found.listed = found.waiting + call('ZCOUNT', index, '(' .. int(NEVER + now), '+inf')
for _, cause in ipairs(request.causes) do
  local held = prefix .. 'room-held:' .. request.room .. ':' .. cause
  found.counts[cause] = call('ZCOUNT', held, '(' .. now_text, '+inf')
  for _, id in ipairs(call('ZREVRANGEBYSCORE', held, '+inf', '(' .. now_text, 'LIMIT', 0, request.count)) do
    table.insert(found.some, id)
  end
end
return found
