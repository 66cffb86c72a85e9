-- Lists the live workers and pumps.
-- Include: common
-- Full Redis: reads
local found = {}
for _, id in ipairs(call('ZRANGEBYSCORE', prefix .. 'presence', '(' .. int(now), '+inf')) do
  found[#found + 1] = read_record(prefix .. 'workers', id, {id = 'string', name = 'string', routes = 'table'})
end
return found
