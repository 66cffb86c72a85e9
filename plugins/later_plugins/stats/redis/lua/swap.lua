-- Keeps a sample unless another pump has kept one since, and raises an alert for the queues that it found unserved.
-- Request: old (the entry `latest`, as it was read), entries, unserved (pairs of a queue and a detail).
-- Include: jobs/alerts
-- Full Redis: frees
local key = prefix .. 'history'
if (call('HGET', key, 'latest') or '') ~= request.old then return false end
for name, text in pairs(request.entries) do call('HSET', key, name, text) end
for _, each in ipairs(request.unserved) do Alerts.raise('no_worker', {queue = each[1], detail = each[2]}) end
return true
