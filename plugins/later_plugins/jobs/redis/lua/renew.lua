-- Renews the leases of running jobs.
-- Request: held, a list of {id, token}.
-- Include: records
-- Full Redis: frees
for _, held in ipairs(request.held) do
  local job = Job.get(held[1])
  if job and job.state == 'running' and job.token == held[2] then
    job.lease, job.lease_ends, job.graced = request.lease, now + request.lease, nil
    Job.save(job)
  end
end
