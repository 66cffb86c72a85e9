-- Lists the rooms: their definitions, overrides and pauses.
-- Full Redis: reads
local found = {}
for _, stored in ipairs(call('HVALS', prefix .. 'rooms')) do table.insert(found, cjson.decode(stored)) end
return found
