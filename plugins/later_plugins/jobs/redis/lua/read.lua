-- Reads whole records.
-- Request: ids, or key; payloads (include them). Result: found (the records that exist), left (ids not reached).
-- Include: stored
-- Full Redis: reads
local found, bytes, ids = {}, 0, request.ids or {call('HGET', prefix .. 'keys', request.key) or nil}
for number, id in ipairs(ids) do
  if bytes >= MOST_BYTES then return {found = found, left = #ids - number + 1} end
  local record, history, value = Stored.read(id)
  if record and (record.delete_at or NEVER) > now then
    local parts = redis.pcall('HMGET', prefix .. 'job:' .. id, 'value', 'failure', request.payloads and 'payload' or '')
    local failure, payload = parts[2] or nil, parts[3] or nil
    value = value or parts[1] or nil
    table.insert(found, {record = record, history = history, value = value, failure = failure, payload = payload})
    bytes = bytes + #(value or '') + #(payload or '')
  end
end
return {found = found, left = 0}
