-- One page of the ids of the runs that begin with some text.
-- Request: cursor, start. Reply: the cursor, and the ids.
-- Full Redis: reads
local page, found = call('ZSCAN', prefix .. 'runs', request.cursor, 'COUNT', 1000), {}
for at = 1, #page[2], 2 do
  local id = page[2][at]
  if string.sub(id, 1, #request.start) == request.start then table.insert(found, id) end
end
return {tostring(page[1]), found}
