-- Reads whole records.
-- Request: ids, or key; payloads (include them). Result: the records that exist.
-- Full Redis: frees
local found = {}
for _, id in ipairs(request.ids or {call('HGET', prefix .. 'keys', request.key) or nil}) do
  local job = Job.get(id)
  if job then
    local stored = call('HMGET', Job.key(id), 'history', 'value', 'failure')
    table.insert(found, {
      record = job, history = stored[1], value = stored[2] or nil, failure = stored[3] or nil,
      payload = request.payloads and call('HGET', Job.key(id), 'payload') or nil,
    })
  end
end
return found
