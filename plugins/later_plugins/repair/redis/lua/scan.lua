-- One page of the namespace's keys, or of one key's fields or members.
-- As a script, it reaches the right node of a cluster.
-- Request: command, key or pattern, cursor, count. Reply: the cursor, and the names.
-- Full Redis: reads
local names = {}
local page
if request.command == 'SCAN' then
  page = call('SCAN', request.cursor, 'MATCH', request.pattern, 'COUNT', request.count)
  for at, key in ipairs(page[2]) do names[at] = string.sub(key, #prefix + 1) end
else
  page = call(request.command, prefix .. request.key, request.cursor, 'COUNT', request.count)
  for at = 1, #page[2], request.command == 'SSCAN' and 1 or 2 do table.insert(names, page[2][at]) end
end
return {tostring(page[1]), names}
