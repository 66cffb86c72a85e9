-- Reads one page of the counters that jobs/redis/lua/lib/tally.lua keeps.
-- Request: cursor. Reply: the cursor, and for each series its name, its number, and what has been moved out of that.
-- Full Redis: reads
local key, found = prefix .. 'counts', {}
local page = call('HSCAN', key, request.cursor, 'MATCH', '[a-z]*\n*', 'COUNT', 500)
for at = 1, #page[2], 2 do
  local series = page[2][at]
  local moved = call('HMGET', key, '#' .. series, '+' .. series)
  table.insert(found, {series, page[2][at + 1], moved[1] or '0', moved[2] or '0'})
end
return {tostring(page[1]), found}
