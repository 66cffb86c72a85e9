-- Lists the rooms: their definitions, overrides and pauses.
-- Include: records
-- Full Redis: reads
local found = {}
for _, stored in ipairs(call('HVALS', prefix .. 'rooms')) do found[#found + 1] = readable(stored, ROOM) end
for _, room in ipairs(found) do room.running = Room.running(room.name) end
return found
