-- Replaces a running job's charge in one room with its true cost, once.
-- Request: id, token, room, amount.
-- Include: gate
-- Full Redis: frees
local job = Job.get(request.id)
if not job or not job.charged or job.token ~= request.token then return end
each_limit(job, function(limit, need)
  if limit.room ~= request.room or need.settled then return end
  need.settled = true
  Limit.settle(limit, need, job.charged, request.amount)
end)
Job.save(job)
