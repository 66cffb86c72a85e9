-- One page of a room's index of keys, without those whose hold has ended. See lib/key_index.lua.
-- Request: room, count, rank and id (of the key to go on after). Reply: {rank, id} pairs.
-- Full Redis: reads
local index, found = prefix .. 'room-keys:' .. request.room, {}

-- Lua's own comparison follows the server's locale, and a sorted set does not.
local function is_after(id, other)
  local at = 1
  while at <= #id and string.byte(id, at) == string.byte(other, at) do at = at + 1 end
  return (string.byte(id, at) or 0) > (string.byte(other, at) or 0)
end

-- The key itself may have moved, and any number of others may have its rank.
local from = call('ZCOUNT', index, '-inf', '(' .. int(request.rank))
local to = call('ZCOUNT', index, '-inf', int(request.rank))
while from < to do
  local middle = math.floor((from + to) / 2)
  if is_after(call('ZRANGE', index, middle, middle)[1], request.id) then to = middle else from = middle + 1 end
end

local function read(start, stop)
  stop = math.min(stop, start + request.count - #found)
  local page = start < stop and call('ZRANGE', index, start, stop - 1, 'WITHSCORES') or {}
  for at = 1, #page, 2 do table.insert(found, {int(tonumber(page[at + 1])), page[at]}) end
end

read(from, call('ZCOUNT', index, '-inf', int(NEVER)))
read(math.max(from, call('ZCOUNT', index, '-inf', int(NEVER + now))), NEVER)
return found
