-- Puts items of a call back to wait, each in its old place, and in other limits if it is given `needs`.
-- Request: id, token, items (id, needs; the leader last, if at all), rooms, refused (they ran, and were told to wait).
-- Result: the leader's verdict.
-- Include: leader
-- Full Redis: frees
local leader = Leader.get()
if not leader then return Leader.moved_on() end
if request.rooms then Gate.declare(request.rooms, true) end
Leader.forget(leader, request.items, #request.items)
if request.refused then  -- nothing may go until the leader has paused its rooms
  local limit = Leader.gathering(leader)
  limit.probe = leader.id
  Limit.save(limit)
end

local function put_back(job, item)
  local was_counted = job.counted or not Tally.is_unplaced(job) or nil  -- by the limits that it was taken from
  if item.needs then job.needs, job.rooms_digest = item.needs, nil end
  if not request.refused then
    Job.complete({id = job.id, token = job.token, state = 'returned', unstarted = true})
    job.counted = was_counted
    return
  end
  local postponed = job.postponed or {times = 0, since = now}
  job.postponed, job.front, job.state = {times = postponed.times + 1, since = postponed.since}, true, 'queued'
  if job.introduced then job.known_to_host, job.rerun = nil, job.introduced == 'rerun' or nil end
  Job.proceed(job, 'told to wait')
end

for _, item in ipairs(request.items) do
  local job = Job.get(item.id)
  if job == leader then
    Job.unstart(leader)
    leader.needs, leader.rooms_digest = item.needs, nil
    Job.proceed(leader)
  elseif job and job.state == 'running' and job.token == FOLLOWER_TOKEN then
    put_back(job, item)
  end
end
return Leader.verdict(leader)
