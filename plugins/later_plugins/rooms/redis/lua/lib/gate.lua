-- The gate through which jobs/redis/lua/lib/states.lua takes every job. See jobs/engine/hooks.py for what each does.
--   parked:<limit>, parked:<keyed room>  sorted sets: waiting jobs, by since when
-- Include: jobs/plugins, lines
-- Provides: gate

-- A count falls below zero only if its record was lost and made anew.
local function counted(count)
  if count < 0 then note_damage() end
  return math.max(count, 0)
end

local function file_parked(scope, job, since)
  local key = prefix .. 'parked:' .. scope
  if since then call('ZADD', key, int(since), job.id) else call('ZREM', key, job.id) end
end

-- Counts a job in as waiting `since`, or with none counts it out.
local function count_parked(job, since)
  local change = since and 1 or -1
  for _, need in ipairs(job.needs) do
    local limit = Limit.get(need.limit)
    limit.waiting, limit.backlog = counted(limit.waiting + change), math.max(limit.backlog + change * need.cost, 0)
    if limit.waiting == 0 then limit.held, limit.cause = nil, nil end
    file_parked(limit.id, job, since)
    if Limit.keyed(limit) then file_parked(limit.room, job, since) end
    Limit.save(limit)
  end
end

local function count_running(job, change)
  for _, need in ipairs(job.needs) do
    local limit = Limit.get(need.limit)
    limit.running = counted(limit.running + change)
    Room.count_running(Room.get(limit.room), change)
    Limit.save(limit)
  end
end

local function unpark(job, had_turn)
  local lane = Lines.lane_of(job)
  local was_first = had_turn or Lines.head(lane) == job
  call('ZREM', prefix .. 'lanes:' .. lane.id, job.id)
  job.parked = nil
  count_parked(job)
  if not was_first then return end
  Lines.unclaim(lane, job)
  if had_turn then lane.ticket = next_number() end
  Lines.arrange(lane, had_turn)
end

function Gate.declare(...)
  Room.declare(...)
end

-- A job's score in its lane.
function Lines.rank(job)
  return job.place - LANE_RANK * (job.front and FRONT_PRIORITY or job.priority or 0)
end

function Gate.park(job, since)
  local lane = Lines.lane_of(job)
  job.place, job.parked = job.place or next_number(), true
  call('ZADD', prefix .. 'lanes:' .. lane.id, int(Lines.rank(job)), job.id)
  if job.took_place and job.first_change and not (since or job.attempt > 0 or job.postponed or job.turns) then
    since = math.min(job.first_change + math.max((job.due or 0) - job.created, 0), now)
  end
  local last = job.needs[#job.needs]
  if last.gathers then job.gathered = job.gathered or since or now end
  count_parked(job, last.gathers and job.gathered or since or now)
  if last.gathers then Gathering.note_parked(Limit.get(last.limit), job) end
  if Lines.head(lane) ~= job then return end
  call('SADD', prefix .. (job.set_aside and 'routes:aside' or 'routes'), Lines.route_of(job))
  Lines.unclaim(lane, job)
  lane.ticket = math.min(lane.line and lane.ticket or NEVER,
    job.front and job.place - LANE_RANK or job.place)
  Lines.arrange(lane)
end

function Gate.next(route, unknown_tasks)
  for _ = 1, MOST_SET_ASIDE do
    local job, lane = Lines.next(route)
    if not (job and unknown_tasks[job.task]) then return job, lane and lane.ticket end
    unpark(job)
    job.set_aside = true
    Gate.park(job)
    Job.save(job)
  end
end

-- A job that can never fit is let through, to fail where its host can see it.
function Gate.allows(job)
  for _, need in ipairs(Lines.oversize(job) and {} or job.needs) do
    if Limit.ready(Limit.get(need.limit), job, need.cost, 1) > now then return false end
  end
  return true
end

function Gate.is_open(job)
  for _, need in ipairs(job.needs) do
    if Limit.get(need.limit).waiting > 0 then return Lines.oversize(job) ~= nil end
  end
  return Gate.allows(job)
end

local function precedes(job, mark)
  return job.order < mark.order or (job.sent and job.sent < mark.sent)
end

function Gate.has_cancelled(job)
  if job.attempt > 0 or job.postponed or job.turns then return false end  -- it has started before
  for _, need in ipairs(job.needs) do
    local limit = Limit.get(need.limit)
    local of_key, of_room = limit.cancelled, Room.get(limit.room).cancelled
    if (of_key and precedes(job, of_key)) or (of_room and precedes(job, of_room)) then return true end
    local own = need.gathers and Index.own_limit(Index.limits(job.needs))
    local of_own = own and Limit.get(own).cancelled
    if of_own and precedes(job, of_own) then return true end
  end
end

function Gate.start(job)
  job.place = job.place or next_number()
  if not Lines.oversize(job) then
    count_running(job, 1)
    job.charged = now
    for _, need in ipairs(job.needs) do
      local limit = Limit.get(need.limit)
      need.charge, need.settled = Limit.charge(limit, need.cost), nil
      if limit.open or need.gathers then limit.probe = job.id end
    end
  end
  if job.parked then
    -- Marks the need whose limit last held it.
    local last, cause, since = nil, nil, math.max(job.created or 0, job.due or 0)
    for _, need in ipairs(job.needs) do
      local limit = Limit.get(need.limit)
      need.held, limit.held = nil, limit.held and math.min(limit.held, now)
      if (limit.held or 0) > since then last, cause, since = need, limit.cause, limit.held end
    end
    if last then last.held = cause end
    unpark(job, true)
  end
  job.front = nil
end

function Gate.terms(job)
  local rules = {}
  for _, need in ipairs(job.needs) do
    local limit = Limit.get(need.limit)
    for _, rule in ipairs(Limit.rules(limit)) do
      if not rule.reported then rules[limit.room .. ' ' .. rule.id] = true end
    end
  end
  if job.charged then return rules end
  local need, capacity = Lines.oversize(job)
  return rules, need and string.format('a cost of %.14g is more than the whole capacity, %.14g, of the waiting room %s',
    need.cost / UNIT, capacity / UNIT, Limit.get(need.limit).room)
end

function Gate.undo(job, quietly)
  if job.followers then Gathering.release_followers(job, true) end
  if not job.charged then return end
  for _, need in ipairs(job.needs) do
    local limit = Limit.get(need.limit)
    Limit.refund(limit, need.cost, job.charged, need.charge)
    if limit.plan and limit.plan.level then Plan.take(limit.plan, -need.cost) end
    if limit.adapted and need.cost > 0 and Limit.rules(limit).adaptive then
      Pace.undo(limit.adapted, need.cost, job.charged, need.charge)
    end
    if not quietly then Limit.wake_lines(limit) end
  end
  Gate.leave(job, nil, true)
end

function Gate.leave(job, outcome, undone)
  if job.followers then Gathering.release_followers(job) end
  if outcome then job.gathered = nil end
  for _, need in ipairs(not undone and job.needs or {}) do need.held = nil end
  if job.parked then unpark(job) end
  local started, judged = job.charged, job.served and 'succeeded' or outcome
  job.charged, job.served = nil, nil
  if not started then return end
  count_running(job, -1)
  for _, need in ipairs(job.needs) do
    local limit = Limit.get(need.limit)
    if need.answered then limit.answered = math.max((limit.answered or 0) - 1, 0) end
    need.charge, need.settled, need.answered = nil, nil, nil
    local room = Room.get(limit.room)
    KeyIndex.note_end(limit, room, started, outcome)
    if room.pace then Room.save(room) end
    Limit.judge(limit, job, judged)
    if limit.probe == job.id then
      limit.probe = nil
      if need.gathers then Limit.wake_lines(limit) end
    end
    for _, rule in ipairs(Limit.rules(limit)) do
      if rule.concurrency or rule.failures then Limit.wake_lines(limit) end
    end
  end
end

function Gate.pause(job, names, time, guessed)
  local charges, named = {}, {}
  for _, name in ipairs(names) do named[name] = true end
  for _, need in ipairs(job.needs or {}) do
    local limit = Limit.get(need.limit)
    if named[limit.room] then table.insert(charges, {need = need, started = job.charged}) end
    Limit.save(limit)
  end
  Limit.refuse(charges, time, guessed)
  return #charges > 0
end

local function drop_expired_rules(room)
  local last, parked = {expires = 0}, prefix .. 'parked:' .. room.name
  for _, rule in pairs(room.rules) do last = rule.expires > last.expires and rule or last end
  if last.id and last.expires <= now and room.entered and call('EXISTS', parked, parked .. ':') > 0 then
    Room.declare({[room.name] = last}, true, true)  -- it lasts while they wait
  end
  for id, rule in pairs(room.rules) do
    if rule.expires <= now then room.rules[id] = nil end
  end
  Room.index(room)
  Room.rescan(room)
end

local function continue_rescan(budget)
  local rescans, name, from, least = call('HGETALL', prefix .. 'rooms:rescans'), nil, nil, nil
  for index = 1, #rescans, 2 do  -- one that has not begun goes first, so a vast room holds up no other
    local cursor = string.sub(rescans[index + 1], 2)
    if not name or cursor < least or (cursor == least and rescans[index] < name) then
      name, from, least = rescans[index], rescans[index + 1], cursor
    end
  end
  if not name then return false end
  local ids = call('ZRANGEBYLEX', prefix .. 'room:' .. name, from, '+', 'LIMIT', 0, budget)
  for _, id in ipairs(ids) do Limit.wake_lines(Limit.get(id)) end
  if #ids == budget then
    call('HSET', prefix .. 'rooms:rescans', name, '(' .. ids[#ids])
  else
    call('HDEL', prefix .. 'rooms:rescans', name)
  end
  return true
end

table.insert(Tickers, function(budget)
  for _, name in ipairs(due_in(prefix .. 'rooms:expiry', budget)) do drop_expired_rules(Room.get(name)) end
  Room.flush()
  local more = continue_rescan(budget)
  return (Limit.forget_idle(budget) or more) and now or NEVER
end)

table.insert(Purgers, Limit.forget_idle)
