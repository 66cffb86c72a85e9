-- Gives the namespace the new format, which old processes refuse, unless an old worker is alive.
-- A worker that is shutting down has left `presence`, and shows only in the leases of its last jobs.
-- Request: format, nearest. Result: the `worker` or `job` to wait for, if there is one.
-- Full Redis: frees
if (tonumber(call('HGET', meta, 'format')) or request.format) >= request.format then return {} end

local function still_to_come(key, count)
  return call('ZRANGEBYSCORE', prefix .. key, '(' .. now_text, '+inf', 'LIMIT', 0, count)
end

local worker = still_to_come('presence', 1)[1]
if worker then return {worker = cjson.decode(call('HGET', prefix .. 'workers', worker) or '{}').name or worker} end
for _, id in ipairs(still_to_come('timers', request.nearest)) do
  local job = cjson.decode(call('HGET', prefix .. 'job:' .. id, 'record') or '{}')
  if job.state == 'running' and job.route ~= 'here|' then return {job = id} end
end
call('HSET', meta, 'format', request.format, 'upgrading', 1, 'upgraded', now_text)
return {}
