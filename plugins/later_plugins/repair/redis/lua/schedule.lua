-- Reads what there is of a schedule or, with `delete` (its stamp), deletes it unless it has changed since.
-- Request: id, delete. Reply: see RepairStore.schedule in repair/store.py.
-- Full Redis: frees
local key = prefix .. 'schedule:' .. request.id
local index = prefix .. 'schedules:due:' .. (string.match(request.id, ' (.*)$') or '')
local stored, listed = redis.pcall('HMGET', key, 'record', 'stamp'), call('ZSCORE', prefix .. 'schedules', request.id)
if not listed and call('EXISTS', key) == 0 then return nil end
if request.delete == (stored[2] or '') then
  call('UNLINK', key)
  call('ZREM', prefix .. 'schedules', request.id)
  call('ZREM', index, request.id)
  return nil
end
return {
  record = stored[1] or '', stamp = stored[2] or '', has_draft = redis.pcall('HEXISTS', key, 'draft') == 1,
  indexed = call('ZSCORE', index, request.id) and true or false,
}
