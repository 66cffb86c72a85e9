-- Reads whole records.
-- Request: ids, or key; payloads (include them). Result: found (the records that exist), left (ids not reached).
-- Include: records
-- Full Redis: frees
local found, ids = {}, request.ids or {call('HGET', prefix .. 'keys', request.key) or nil}
for number, id in ipairs(ids) do
  if Bytes.over_limit() then return {found = found, left = #ids - number + 1} end
  local job = Job.get(id)
  if job then
    local stored = call('HMGET', Job.key(id), 'history', 'value', 'failure')
    table.insert(found, {
      record = job, history = stored[1], value = stored[2] or nil, failure = stored[3] or nil,
      payload = request.payloads and call('HGET', Job.key(id), 'payload') or nil,
    })
    Bytes.handled = Bytes.handled + #(stored[2] or '') + #(found[#found].payload or '')
  end
end
return {found = found, left = 0}
