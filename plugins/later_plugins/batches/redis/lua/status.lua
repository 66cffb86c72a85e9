-- Reads batches' records.
-- Request: ids. Reply: those that exist.
-- Include: steering
-- Full Redis: reads
local found = {}
for _, id in ipairs(request.ids) do table.insert(found, Batch.get(id) or false) end
return found
