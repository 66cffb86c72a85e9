-- Reads all that is kept of alerts. Reply: the time, and the fields of the hash.
-- Full Redis: reads
local stored, fields = call('HGETALL', prefix .. 'alerts'), {}
for at = 1, #stored, 2 do fields[stored[at]] = stored[at + 1] end
return {now, fields}
