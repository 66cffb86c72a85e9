-- Deletes what is left of a job that has lost its record, and raises an alert.
-- Request: id. Reply: see RepairStore.bury in repair/store.py.
-- Include: findings
-- Full Redis: frees
local id = request.id
if Job.get(id) then return {} end
local left = redis.pcall('HMGET', Job.key(id), 'payload', 'history')
Stored.delete(id)
Alerts.raise('lost', {job = id, detail = 'Damaged: the store lost its record'})
return {payload = left[1] or nil, history = left[2] or nil}
