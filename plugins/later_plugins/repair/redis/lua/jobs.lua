-- Checks that some jobs can be read, and stand where they will be come to.
-- Request: ids. Reply: see RepairStore.jobs in repair/store.py.
-- Include: findings, rooms/gate
-- Full Redis: frees
local limited = {}

local function stands(place)
  return place.line and call('ZSCORE', prefix .. 'lines:' .. place.line, place.id) and place.line
end

-- Whether no link from its route to the lane is lost.
local function is_reached(lane)
  local line = stands(lane)
  if line and is_group(line) then line = stands(place_of(line)) end
  local limit_id, route = parts_of(line or '')
  return route and call('ZSCORE', Due.key(route), limit_id) and (limit_id == FREE or Limit.get(limit_id).routes[route])
end

local function rejoin(lane, job)
  lane.ticket = lane.ticket or job.place
  stand(lane, job, nil, now)
  local group = place_of(lane.line)
  step_to(group, nil)
  group.ticket = select(2, first_in(group.id))
  step_to(group, FREE .. '\n' .. Lines.route_of(job), now)
end

local function check_parked(job)
  local lane, routes = Lines.lane_of(job), prefix .. (job.set_aside and 'routes:aside' or 'routes')
  local entries = {[prefix .. 'lanes:' .. lane.id] = Lines.rank(job)}
  for _, need in ipairs(job.needs) do
    entries[prefix .. 'parked:' .. need.limit] = now
    if string.sub(need.limit, -1) ~= ':' then
      entries[prefix .. 'parked:' .. string.match(need.limit, '^[^:]*')] = now
    end
  end
  for key, score in pairs(entries) do
    if not call('ZSCORE', key, job.id) and finds('place', job.id) then call('ZADD', key, int(score), job.id) end
  end
  local reached = is_reached(lane) and call('SISMEMBER', routes, Lines.route_of(job)) == 1
  if not reached and finds('lane', job.needs[1].limit) then
    call('SADD', routes, Lines.route_of(job))
    rejoin(lane, job)
  end
end

local function check_index(job)
  local filing = Index.filing(job)
  local entries, kind = Index.entries(filing)
  local whole = call('SISMEMBER', JOB_KINDS, kind) == 1
  for name, position in pairs(entries) do
    whole = whole and tonumber(call('ZSCORE', INDEX .. name, job.id)) == position
  end
  if not whole and finds('index', job.id) then Index.add(job.id, filing) end
end

local function check(job)
  local index = job.delete_at and ENDED_JOBS or timer_of(job) < NEVER and TIMERS
  if index and not call('ZSCORE', index, job.id) and finds('place', job.id) then Job.save(job) end
  check_index(job)
  if job.list and not call('ZSCORE', Job.list_key(job), job.id) and finds('place', job.id) then
    if job.list == 'published' then Outbox.leave_to_host(job) else Outbox.offer(job) end
  end
  if Gathering.is_orphan(job) and finds('place', job.id) then
    job.lease, job.lease_ends = request.lease, now
    Job.save(job)
  end
  if job.parked then check_parked(job) end
  if not (job.parked or job.charged) then return end
  local ids = {}
  for at, need in ipairs(job.needs) do ids[at] = need.limit end
  table.insert(limited, {job.id, job.charged and job.lease or 0, ids})
end

for _, id in ipairs(request.ids) do
  local old = call('ZSCORE', prefix .. 'timers', id) or call('ZSCORE', prefix .. 'trash', id)  -- the upgrade's to move
  local job = not old and Job.get(id)
  if job then
    check(job)
  elseif not old and Stored.exists(id) then
    finds('job', id)
  end
end
return {found = found, limited = limited}
