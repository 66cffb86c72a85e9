-- Lists the live workers and pumps.
-- Full Redis: reads
local found = {}
for _, id in ipairs(call('ZRANGEBYSCORE', prefix .. 'presence', '(' .. int(now), '+inf')) do
  table.insert(found, cjson.decode(call('HGET', prefix .. 'workers', id)))
end
return found
