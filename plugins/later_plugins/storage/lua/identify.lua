-- Gives an empty namespace an id and a format, and returns those that it has.
-- Request: id, format.
call('HSETNX', meta, 'id', request.id)
call('HSETNX', meta, 'format', request.format)
local stored = call('HMGET', meta, 'id', 'format')
return {id = stored[1], format = tonumber(stored[2])}
