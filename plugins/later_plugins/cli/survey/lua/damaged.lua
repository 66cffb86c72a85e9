-- Checks one page of an index of jobs.
-- Request: index, cursor. Reply: the cursor, and the ids that have no readable record.
-- Full Redis: reads
local page, found = call('ZSCAN', prefix .. request.index, request.cursor, 'COUNT', 1000), {}
for at = 1, #page[2], 2 do
  local stored = call('HGET', prefix .. 'job:' .. page[2][at], 'record')
  if not (stored and pcall(cjson.decode, stored)) then table.insert(found, page[2][at]) end
end
return {tostring(page[1]), found}
