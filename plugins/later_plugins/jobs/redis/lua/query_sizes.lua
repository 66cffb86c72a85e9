-- The sizes of some sorted sets.
-- Request: keys.
-- Full Redis: reads
local sizes = {}
for at, key in ipairs(request.keys) do sizes[at] = call('ZCARD', prefix .. key) end
return sizes
