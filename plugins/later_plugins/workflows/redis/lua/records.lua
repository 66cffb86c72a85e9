-- Request: ids. Reply: the records of the runs that exist.
-- Include: workflows
-- Full Redis: reads
local found = {}
for _, id in ipairs(request.ids) do found[#found + 1] = Run.get(id) end
return found
