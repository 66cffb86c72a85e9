-- Counts the jobs in one page of lanes.
-- Request: cursor. Reply: the cursor, and {route, count} pairs.
-- Full Redis: reads
local page, counts, found = call('HSCAN', prefix .. 'lines', request.cursor, 'MATCH', '=*', 'COUNT', 1000), {}, {}
for at = 1, #page[2], 2 do
  local lane = page[2][at]
  local route = string.match(lane, '\n([^\n]*)')
  counts[route] = (counts[route] or 0) + call('ZCARD', prefix .. 'lanes:' .. lane)
end
for route, count in pairs(counts) do table.insert(found, {route, count}) end
return {tostring(page[1]), found}
