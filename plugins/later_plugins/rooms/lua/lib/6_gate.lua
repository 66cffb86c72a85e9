-- The gate through which jobs/lua/lib/3_states.lua takes every job. See jobs/sqlite/hooks.py for what each does.
--   parked:<limit>, parked:<keyed room>  sorted sets: waiting jobs, by since when
local RANK, FRONT, REFILL_EVERY = 1e12, 256, 8

local function each_limit(job, visit)
  for _, need in ipairs(job.needs or {}) do
    local limit = Limit.get(need.limit)
    visit(limit, need)
    Limit.save(limit)
  end
end

local function count_parked(job, change)
  each_limit(job, function(limit, need)
    limit.waiting, limit.backlog = limit.waiting + change, limit.backlog + change * need.cost
    for _, scope in ipairs({limit.id, Limit.keyed(limit) and limit.room or nil}) do
      local key = prefix .. 'parked:' .. scope
      if change > 0 then call('ZADD', key, int(now), job.id) else call('ZREM', key, job.id) end
    end
  end)
end

local function count_running(job, change)
  each_limit(job, function(limit)
    local room = Room.get(limit.room)
    limit.running, room.running = limit.running + change, room.running + change
    Room.save(room)
  end)
end

local function count_permit(job, change)
  job.permit = change > 0 or nil
  each_limit(job, function(limit, need)
    limit.held, limit.permits = limit.held + change * need.cost, limit.permits + change
    if change > 0 and limit.open then limit.probe = job.id end
  end)
end

local function count_released(job, change)
  local route = Lines.route(job)
  job.released, route.running = change > 0 or nil, route.running + change
  if change < 0 and route.running % REFILL_EVERY == 0 then Limit.poke(route) else Limit.save(route) end
end

local function ticket_of(job)
  return job.front and job.place - RANK or job.place
end

local function park(job)
  local lane = Lines.lane_of(job)
  local rank = job.place - RANK * (job.front and FRONT or job.priority or 0)
  call('ZADD', prefix .. 'lane:' .. lane.id, int(rank), job.id)
  job.lane = true
  count_parked(job, 1)
  if Lines.head(lane) ~= job then return end
  Lines.unclaim(lane, job)
  lane.ticket = math.min(lane.line and lane.ticket or NEVER, ticket_of(job))
  Lines.arrange(lane)
end

local function unpark(job, lane)
  call('ZREM', prefix .. 'lane:' .. lane.id, job.id)
  job.lane = nil
  count_parked(job, -1)
end

-- A job that can never fit gets no permit. It goes to a worker, to fail where its host can see it.
local function grant(job, in_hand)
  if not Lines.oversize(job) then count_permit(job, 1) end
  if not in_hand and job.route ~= Outbox.HERE then count_released(job, 1) end
end

local function release(job, lane)
  unpark(job, lane)
  grant(job)
  Job.enqueue(job)
  Lines.unclaim(lane, job)
  lane.ticket = next_number()
  Lines.arrange(lane)
end

local function give_back(job)
  each_limit(job, function(limit)
    if limit.probe == job.id then limit.probe = nil end
    Limit.poke(limit)
  end)
end

Gate.declare = Room.declare

function Gate.admit(job, in_hand)
  if not job.needs then return true end
  job.place = job.place or next_number()
  if Lines.oversize(job) and in_hand then return true end
  if Lines.lane_of(job).line or Lines.blocker(job, ticket_of(job), in_hand) then
    park(job)
    return false
  end
  grant(job, in_hand)
  return true
end

function Gate.start(job)
  if not job.needs then return true end
  local permitted, need, capacity = job.permit, Lines.oversize(job)
  if need then
    Gate.leave(job)
    return true, string.format('a cost of %.14g is more than the whole capacity, %.14g, of the waiting room %s',
      need.cost / 1000, capacity / 1000, Limit.get(need.limit).room)
  end
  -- A permit's capacity is the job's own. Without one it needs what the permits of others leave.
  local ready = now
  each_limit(job, function(limit, need)
    local amount, slots = need.cost, 1
    if not permitted then amount, slots = amount + limit.held, slots + limit.permits end
    ready = math.max(ready, Limit.ready(limit, job, amount, slots))
  end)
  if ready > now then
    Gate.leave(job)
    park(job)
    return false
  end
  if permitted then count_permit(job, -1) end
  if job.released then count_released(job, -1) end
  count_running(job, 1)
  job.started, job.front = now, nil
  each_limit(job, function(limit, need)
    need.charge, need.settled = Limit.charge(limit, need.cost), nil
    if limit.open then limit.probe = job.id end
    if not limit.due or limit.claim then Limit.poke(limit) end  -- its line may have been waiting to learn this time
  end)
  return true
end

function Gate.undo(job)
  if not job.started then return end
  each_limit(job, function(limit, need) Limit.refund(limit, need.cost, job.started, need.charge) end)
  Gate.leave(job)
end

function Gate.leave(job, outcome)
  if job.lane then
    local lane = Lines.lane_of(job)
    local was_first = Lines.head(lane) == job
    unpark(job, lane)
    if was_first then
      Lines.unclaim(lane, job)
      Lines.arrange(lane)
    end
  end
  if job.released then count_released(job, -1) end
  if job.permit then
    count_permit(job, -1)
    give_back(job)
  end
  if job.started then
    job.started = nil
    count_running(job, -1)
    each_limit(job, function(limit)
      Limit.judge(limit, job, outcome)
      if limit.probe == job.id then limit.probe = nil end
      if not limit.due or limit.claim then Limit.poke(limit) end  -- its line may have been waiting for the slot
    end)
  end
end

function Gate.review(job)
  local stands = Outbox.workers(job.route) > 0
  each_limit(job, function(limit) stands = stands and not Lines.wanted_elsewhere(limit, job.route) end)
  job.expires = stands and now + request.lease or nil
  if not stands then
    count_permit(job, -1)
    give_back(job)
  end
  Job.save(job)
end

function Gate.pause(job, names, time)
  local paused = false
  each_limit(job, function(limit)
    for _, name in ipairs(names) do
      if limit.room == name then limit.paused, paused = math.max(limit.paused or 0, time), true end
    end
  end)
  return paused
end

function Gate.welcome(route)
  Limit.poke(Limit.get('|' .. route))
  if string.sub(route, -1) ~= '|' then return end
  for _, id in ipairs(call('ZRANGE', prefix .. 'room:|' .. route, 0, -1)) do Limit.poke(Limit.get(id)) end
end

local function drop_lapsed_rules(room)
  for id, rule in pairs(room.rules) do
    if rule.expires <= now then room.rules[id] = nil end
  end
  Room.index(room)
  Room.rescan(room)
end

local function continue_rescan(budget)
  local name = call('HRANDFIELD', prefix .. 'rooms:rescans')
  if not name then return false end
  local from = call('HGET', prefix .. 'rooms:rescans', name)
  local ids = call('ZRANGEBYLEX', prefix .. 'room:' .. name, from, '+', 'LIMIT', 0, budget)
  for _, id in ipairs(ids) do Limit.poke(Limit.get(id)) end
  if #ids == budget then
    call('HSET', prefix .. 'rooms:rescans', name, '(' .. ids[#ids])
  else
    call('HDEL', prefix .. 'rooms:rescans', name)
  end
  return true
end

table.insert(Tickers, function(budget)
  for _, name in ipairs(due_in(prefix .. 'rooms:expiry', budget)) do drop_lapsed_rules(Room.get(name)) end
  local more = continue_rescan(budget)
  local idle = due_in(prefix .. 'limits:idle', budget)
  for _, id in ipairs(idle) do
    call('ZREM', prefix .. 'limits:idle', id)
    Limit.get(id).idle = nil
    Limit.save(Limit.get(id))
  end
  while true do
    Room.flush()
    local id, due = first(prefix .. 'limits:due')
    if not id or due > now or budget <= 0 then return (more or #idle > 0) and now or due or NEVER end
    budget = Lines.serve(Limit.get(id), budget, release)
  end
end)
