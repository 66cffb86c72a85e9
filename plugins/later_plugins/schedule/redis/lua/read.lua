-- Reads one field of several schedules.
-- Request: field; ids, or the first `count` ids between `after` and `before`. Result: the values that exist.
-- Full Redis: reads
local ids = request.ids
  or call('ZRANGEBYLEX', prefix .. 'schedules', '(' .. request.after, '(' .. request.before, 'LIMIT', 0, request.count)
local found = {}
for _, id in ipairs(ids) do
  found[#found + 1] = call('HGET', prefix .. 'schedule:' .. id, request.field) or nil
end
return found
