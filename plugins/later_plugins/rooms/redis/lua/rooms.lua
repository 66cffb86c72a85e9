-- Lists the rooms: their definitions, overrides and pauses.
-- Include: records
-- Full Redis: reads
local found = {}
for _, stored in ipairs(call('HVALS', prefix .. 'rooms')) do found[#found + 1] = readable(stored, ROOM) end
return found
