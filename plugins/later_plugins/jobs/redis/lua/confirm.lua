-- Records what a broker did with published jobs. It `kept` some where it will say what became of them, so that no
-- message can come unannounced. Those that it `refused` are left for workers to take from the store.
-- Request: kept, refused (lists of {id, attempt}).
-- Include: states
-- Full Redis: frees
for _, outcome in ipairs({'kept', 'refused'}) do
  for _, named in ipairs(request[outcome]) do
    local job = Job.get(named[1])
    if job and job.attempt == named[2] and job.state == 'queued' and job.list == 'published' then
      if outcome == 'refused' then Outbox.offer(job) else job.known_to_host, job.rerun = true, nil end
      if outcome == 'kept' then Job.leave_broker(job) end
    end
  end
end
