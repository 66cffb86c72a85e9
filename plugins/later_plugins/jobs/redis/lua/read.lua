-- Reads whole records.
-- Request: ids, or key; payloads (include them). Result: found (the records that exist), left (ids not reached).
-- Include: readable
-- Full Redis: reads
local found, bytes, ids = {}, 0, request.ids or {call('HGET', prefix .. 'keys', request.key) or nil}
for number, id in ipairs(ids) do
  if bytes >= MOST_BYTES then return {found = found, left = #ids - number + 1} end
  local key = prefix .. 'job:' .. id
  local stored = redis.pcall('HMGET', key, 'record', 'history', 'value', 'failure')
  local record = readable_job(id, stored[1])
  if record and (record.delete_at or NEVER) > now then
    local payload = request.payloads and call('HGET', key, 'payload') or nil
    table.insert(found, {
      record = record, history = stored[2] or '', value = stored[3] or nil, failure = stored[4] or nil,
      payload = payload,
    })
    bytes = bytes + #(stored[3] or '') + #(payload or '')
  end
end
return {found = found, left = 0}
