-- Makes a stream, or changes the options that are given; false clears one. Any change gives it the new version.
-- Request: stream, defaults, limits, schemas, version. Result: its schemas.
-- Include: log
local stream = Log.open(request.stream, request.defaults)
local key, changed = Log.key(stream, 'schemas'), stream.version == ''
for name, text in pairs(request.schemas) do
  changed = changed or call('HGET', key, name) ~= text
  if text then call('HSET', key, name, text) else call('HDEL', key, name) end
end
for name, value in pairs(request.limits) do stream[name] = value or nil end
if changed then stream.version = request.version end
Log.trim(stream, Log.page(stream))
Log.save(stream)
return Log.schemas(stream)
