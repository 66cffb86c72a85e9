-- Counts again the jobs that run and wait under some limits and rooms. A job that has started since the walk passed it
-- is found by its lease, which stands among the near timers.
-- Request: holders (scope -> ids), since, longest_lease.
-- Include: findings, rooms/gate
-- Full Redis: frees
local near

local function running_in(scope, ...)
  local seen, count = {}, 0
  for _, ids in ipairs({...}) do
    for _, id in ipairs(ids) do
      local job = not seen[id] and Job.get(id)
      if job and job.charged and need_in(job, scope) then seen[id], count = true, count + 1 end
    end
  end
  return count
end

-- The cost of the jobs that wait. That of a long line is judged from its first.
local function backlog_of(scope, waiting)
  local ids, cost = call('ZRANGE', prefix .. 'parked:' .. scope, 0, BACKLOG_SAMPLE - 1), 0
  for _, id in ipairs(ids) do cost = cost + (need_in(Job.get(id), scope) or {cost = 0}).cost end
  return waiting > 0 and math.floor(cost * waiting / #ids) or 0
end

for scope, holders in pairs(request.holders) do
  local is_limit = string.find(scope, ':', 1, true)
  local record = is_limit and Limit.get(scope) or Room.get(scope)
  local running, recorded = running_in(scope, holders), is_limit and record.running or Room.running(scope)
  local waiting = is_limit and call('ZCARD', prefix .. 'parked:' .. scope) or nil
  if running ~= recorded then
    near = near or call('ZRANGEBYSCORE', TIMERS, int(request.since), int(now + request.longest_lease))
    running = running_in(scope, holders, near)
  end
  if (running ~= recorded or waiting ~= record.waiting) and finds('count', scope) then
    if is_limit then
      record.running, record.waiting, record.backlog = running, waiting, backlog_of(scope, waiting)
      Limit.open(record)
      Limit.wake_lines(record)
    else
      Room.count_running(record, running - recorded)
    end
  end
  if is_limit and record.probe and not (Job.get(record.probe) or {}).charged and finds('count', scope) then
    record.probe = nil
    Limit.wake_lines(record)
  end
end
return found
