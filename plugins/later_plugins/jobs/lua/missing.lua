-- Publishes again the jobs that are missing from their broker for the second time.
-- The first time, a worker may just have taken one, and gets half a lease to vouch for it.
-- Request: jobs, a list of {id, attempt}.
for _, missing in ipairs(request.jobs) do
  local job = Job.get(missing[1])
  if job and job.state == 'queued' and job.attempt == missing[2] then
    if job.missed then
      job.missed, job.retrying, job.copies = nil, nil, (job.copies or 0) + 1
      Outbox.add(job)
    else
      job.missed = true
      call('ZADD', prefix .. 'sent:' .. job.route, 'XX', int(now - request.lease / 2), job.id)
    end
    Job.save(job)
  end
end
