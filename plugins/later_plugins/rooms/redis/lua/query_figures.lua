-- What a room's status is worked out from. See rooms/engine/figures.py.
-- Request: room, limits, rules (used if no worker declares the room), totals, read_only, checking.
-- Include: jobs/outbox, limits
-- Full Redis: reads
at_commit = {}
local STOPS = {paused = true, retry_after = true, breaker = true}

local function add_hold(found, limit, job)
  local cost, others = UNIT, {}
  for _, need in ipairs(job and job.needs or {}) do
    if need.limit == limit.id then cost = need.cost else table.insert(others, need) end
  end
  found['until'], found.cause = Limit.ready(limit, job or {}, cost, 1)
  if not job then return end
  for _, need in ipairs(others) do
    local other = Limit.get(need.limit)
    if (found.held_by or not STOPS[found.cause]) and (Limit.keyed(limit) or not Limit.keyed(other)) then
      local ready, cause = Limit.ready(other, job, need.cost, 1)
      if ready > found['until'] then found['until'], found.cause, found.held_by = ready, cause, other.id end
    end
  end
  if not found.cause and (job.set_aside or (job.route ~= HERE_ROUTE and Outbox.workers(job.route) == 0)) then
    found.cause = 'no_worker'
  end
  found.route, found.unknown_task = job.route, job.set_aside and job.task or nil
end

-- The rules of a room have no order of their own.
local function goes_before(window, other)
  for _, name in ipairs({'period', 'times', 'capacity', 'used', 'ready'}) do
    if window[name] ~= other[name] then return window[name] < other[name] end
  end
  return false
end

-- How many starts its jobs take, and their cost. Coalesced items are taken to fill calls as the oldest's do.
local function to_start(limit, job)
  local last = job and job.needs and job.needs[#job.needs]
  if not (last and last.gathers) then return limit.waiting, limit.backlog end
  local gathering, size, by_item = Limit.get(last.limit), 1, false
  for _, rule in pairs(Room.get(string.match(gathering.id, '^[^:]*')).rules) do
    size = math.max(size, rule.size or 1)
    by_item = by_item or (rule.cost_by_item or {})[string.match(limit.id, '^[^:]*')]
  end
  local items = math.max(gathering.waiting, 1)
  local starts = math.ceil(limit.waiting * math.ceil(items / size) / items)
  return starts, by_item and limit.backlog or math.floor(limit.backlog / math.max(limit.waiting, 1)) * starts
end

local function of_limit(limit)
  local rules, oldest, since = Limit.open(limit), first(prefix .. 'parked:' .. limit.id)
  local job = oldest and Job.get(oldest)
  local starts, backlog = to_start(limit, job)
  local found = {
    id = limit.id, waiting = limit.waiting, running = limit.running, starts = starts, backlog = backlog, since = since,
    override = limit.override, pace = limit.pace, paused = Limit.paused_until(limit), own_pause = limit.paused or 0,
    windows = {},
  }
  for _, rule in ipairs(rules) do
    if rule.failures then found.paused = math.max(found.paused, limit.open or 0) end
    if rule.concurrency then found.slots = math.min(found.slots or NEVER, rule.concurrency - limit.running) end
    if rule.times then
      local rest = (backlog - 1) % rule.capacity + 1
      table.insert(found.windows, {
        times = rule.times, period = rule.period, capacity = rule.capacity, rest = rest,
        used = Window.used(limit, rule), ready = Limit.room_for(limit, rule, rest),
      })
    end
  end
  table.sort(found.windows, goes_before)
  for _, seen in ipairs(limit.observed) do
    if seen.expires > now then found.observed = math.min(found.observed or NEVER, seen.remaining) end
  end
  for name, rate in pairs(Limit.learned(limit)) do found[name] = rate end
  add_hold(found, limit, job)
  return found
end

local room = Room.get(request.room)
if not next(room.rules) then room.rules = request.rules end
local found = {
  now = now, rules = room.rules, override = room.override, paused = room.paused or 0, refused = room.refused or 0,
  running = Room.running(room.name), pace = room.pace, limits = {},
}
if request.totals then
  local parked = prefix .. 'parked:' .. room.name
  found.waiting, found.since = call('ZCARD', parked), select(2, first(parked))
end
for at, id in ipairs(request.limits) do found.limits[at] = of_limit(Limit.get(id)) end
return found
