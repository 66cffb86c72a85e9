-- Counts some of a batch's errors by their type, and gives one of each.
-- Request: id, most. Reply: for each type, its count, a member's key and that member's failure.
-- A failure is not decoded, since cjson refuses one that quotes half of a surrogate pair.
-- Full Redis: reads
local found, by_type, seen, cursor = {}, {}, {}, '0'
local left = request.most
repeat
  local page = call('HSCAN', prefix .. 'batch:' .. request.id .. ':errors', cursor, 'COUNT', 100)
  cursor = tostring(page[1])
  for at = 1, #page[2], 2 do
    local key, failure = page[2][at], page[2][at + 1]
    if left > 0 and not seen[key] then
      local name = string.match(failure, '"type": ?"(.-)"') or ''
      if not by_type[name] then
        by_type[name] = {0, key, failure}
        table.insert(found, by_type[name])
      end
      by_type[name][1], seen[key], left = by_type[name][1] + 1, true, left - 1
    end
  end
until cursor == '0' or left == 0
return found
