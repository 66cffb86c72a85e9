-- Renews the leases of running jobs, and vouches for jobs that a worker holds but has not started.
-- Request: held, a list of {id, token}.
for _, held in ipairs(request.held) do
  local job = Job.get(held[1])
  if job and job.state == 'running' and job.token == held[2] then
    job.lease, job.expires = request.lease, now + request.lease
    Job.save(job)
  elseif job and job.state == 'queued' then
    call('ZADD', prefix .. 'sent:' .. job.route, 'XX', int(now), job.id)
    job.missed = nil
    Job.save(job)
  end
end
