-- Takes published jobs that nobody has heard of for a lease, to be looked for. Each is taken once a lease.
-- Request: route, budget. Result: the jobs, without payloads.
local sent, found = prefix .. 'sent:' .. request.route, {}
for _, id in ipairs(call('ZRANGEBYSCORE', sent, '-inf', int(now - request.lease), 'LIMIT', 0, request.budget)) do
  local job = Job.get(id)
  if job and job.state == 'queued' then
    call('ZADD', sent, int(now), id)
    if not call('ZSCORE', prefix .. 'publishing', id) then table.insert(found, Outbox.describe(job, '')) end
  else
    call('ZREM', sent, id)
  end
end
return found
