-- Starts the first jobs of a leader's lane as its followers. Repeated with the same `have`, it gives the same jobs.
-- Request: id, token, have (how many followers the caller has), most, most_bytes.
-- Result: items, more (the call may have more than this step gives it). Nothing if the leader has moved on.
-- Include: leader
-- Full Redis: decides
draw_on_allowance(true)
local leader = Leader.get()
if not leader then return nil end
local followers, items = leader.followers or {}, {}

local function payload_of(job)
  return call('HGET', Job.key(job.id), 'payload') or ''
end

-- As its host knew it before this start.
local function give(job, payload)
  table.insert(items, {
    id = job.id, attempt = job.attempt, payload = payload, known_to_host = not job.introduced or nil,
    rerun = job.introduced == 'rerun' or nil, published = job.published, retried = job.retried,
    redelivered = job.redelivered, keeps_result = job.keeps_result, owner = job.owner and {kind = job.owner.kind},
  })
end

local function reply(more)
  return {items = items, more = more, task = leader.task, route = leader.route}
end

for index = request.have + 1, #followers do  -- the first reply was lost
  local job = Job.get(followers[index])
  if job then give(job, payload_of(job)) end
end
if items[1] then return reply(true) end

-- Another call may have been refused since this one's start. Its items are first in the lane, and must wait.
local limit = Leader.gathering(leader)
local overtaken = leader.charged and (limit.probe ~= leader.id or Limit.paused_until(limit) > now)
if overtaken and request.have == 0 then
  Job.complete({
    id = leader.id, token = leader.token, state = 'returned', unstarted = true, detail = 'handed back before it began',
  })
  return nil
end

local chosen, payloads = {}, {}

local function choose()
  if overtaken or (leader.losses or 0) >= LOSSES_BEFORE_ALONE or request.most <= 0 then return false end
  local lane, count, bytes_left = Lines.lane_of(leader).id, math.min(request.most, ITEMS_PER_STEP), request.most_bytes
  local ids, ended = call('ZRANGE', prefix .. 'lanes:' .. lane, 0, count - 1), false
  for _, id in ipairs(ids) do
    if Bytes.over_limit() then return #chosen > 0 or ended end
    local job = Job.get(id)
    if Lines.holds(lane, job) and (job.losses or 0) < LOSSES_BEFORE_ALONE then
      if Job.end_if_cannot_start(job) then
        ended = true
      else
        local payload = payload_of(job)
        bytes_left, Bytes.handled = bytes_left - #payload, Bytes.handled + #payload
        if bytes_left < 0 then return false end
        chosen[#chosen + 1], payloads[#chosen + 1] = job, payload
      end
    end
  end
  return #ids == count and #chosen < request.most and (#chosen > 0 or ended)
end

local more = choose()
for index = #chosen, 1, -1 do Gate.leave(chosen[index]) end  -- so that the lane finds a new first job only once
for index, job in ipairs(chosen) do
  Job.move(job, 'running')
  job.introduced = not job.known_to_host and (job.rerun and 'rerun' or 'new') or nil
  job.known_to_host, job.rerun, job.front, job.lost_token = true, nil, nil, nil
  job.token, job.lease_ends = FOLLOWER_TOKEN, NEVER
  table.insert(followers, job.id)
  give(job, payloads[index])
end
leader.followers = followers[1] and followers or nil
Job.save(leader)
if not more and limit.probe == leader.id and not Gathering.is_unsorted(limit) then
  limit.probe = nil
  Limit.wake_lines(limit)
end
return reply(more)
