-- Records completions, then starts the next jobs that a worker may run: charged, and leased to it.
-- Repeated with the same token, it gives the same jobs. jobs/engine/taking.py is the same.
-- Request: completions, and the fields of TakeRequest in jobs/takings.py. Result: see TakeResult there, and `left`:
-- how many of the completions were too much for this step, which then takes nothing.
-- Include: states, allowance
-- Full Redis: decides
local may_start = draw_on_allowance(true)
local stale, taken, started, rooms_first = {}, {}, 0, request.rooms_first

local function set_of(items)
  local set = {}
  for _, item in ipairs(items) do set[item] = true end
  return set
end

local function give(job, token, known_to_host, rerun)
  local found = Outbox.describe(job, call('HGET', Job.key(job.id), 'payload') or '')
  found.token, found.verdict, found.known_to_host, found.rerun = token, token and Job.verdict(job), known_to_host, rerun
  table.insert(taken, found)
  started, Bytes.handled = started + (token and 1 or 0), Bytes.handled + #found.payload
end

for number, completion in ipairs(request.completions) do
  if Bytes.over_limit() then return {stale = stale, taken = taken, left = #request.completions - number + 1} end
  if not Job.complete(completion) then table.insert(stale, completion.id) end
end
if request.count == 0 then return {stale = stale, taken = taken} end

local function next_token()
  return request.token .. '-' .. (started + 1)
end

while true do
  local token = next_token()
  local id = call('HGET', TAKEN, token)
  local job = id and Job.get(id)
  if not job then break end
  give(job, token, nil, job.introduced == 'rerun' or nil)
end

if not may_start then return {stale = stale, taken = taken, rooms_first = rooms_first, wait = 1000} end

local unknown, idle, routes = set_of(request.unknown_tasks), set_of(request.idle), request.routes
local aside = Outbox.routes('routes:aside', request.broker .. '|')
if #routes == 0 then
  local every = set_of(Outbox.routes('routes', request.broker .. '|'))
  for _, each in ipairs(aside) do every[string.match(each, '^(.*)\n')] = true end
  for route in pairs(every) do table.insert(routes, route) end
  table.sort(routes)
end

-- A route, and those on which its jobs stand that some other worker could not run.
local function with_aside(route)
  local found = {route}
  for _, other in ipairs(aside) do
    if string.sub(other, 1, #route + 1) == route .. '\n' and not unknown[string.sub(other, #route + 2)] then
      table.insert(found, other)
    end
  end
  return found
end

local function rooms_due(route)
  return select(2, first(prefix .. 'rooms:due:' .. route)) or NEVER
end

local drained = {}  -- the routes that have no job without a room, which only a job's end can change

-- The higher priority goes first. Otherwise the rooms and the queue take turns.
local function choose()
  local parked, parked_ticket, queued, queued_rank
  for _, route in ipairs(routes) do
    for _, each in ipairs(with_aside(route)) do
      local job, ticket
      if rooms_due(each) <= now then job, ticket = Gate.next(each, unknown) end
      local lead = job and parked and (job.priority or 0) - (parked.priority or 0)
      if job and (not parked or lead > 0 or (lead == 0 and ticket < parked_ticket)) then
        parked, parked_ticket = job, ticket
      end
    end
    local job, rank
    if not drained[route] then job, rank = Outbox.next(route, idle[route], request.lowest_priority) end
    drained[route] = not job
    if job and (not queued or rank < queued_rank) then queued, queued_rank = job, rank end
    if request.ordered and (parked or queued) then break end
  end
  if not (parked and queued) then return parked or queued end
  local lead = (parked.priority or 0) - (queued.priority or 0)
  return (lead > 0 or (lead == 0 and rooms_first)) and parked or queued
end

local due = now
for _ = 1, MOST_LOOKS do
  if started >= request.count or Bytes.over_limit() then break end
  local job = choose()
  if not job then
    due = NEVER
    for _, route in ipairs(routes) do
      for _, each in ipairs(with_aside(route)) do due = math.min(due, rooms_due(each)) end
    end
    break
  end
  local known_to_host, rerun = job.known_to_host, job.rerun
  if ENDED[job.state] or job.held_by_host then  -- the worker has only to ask or tell its host
    Outbox.leave_to_host(job)
    give(job, nil, known_to_host, rerun)
    rooms_first = true
    if job.state == 'failed' or job.state == 'expired' then break end  -- telling of it may take a slot
  elseif Job.end_if_cannot_start(job) then
    drained = {}
  else
    rooms_first = not job.needs
    local token = next_token()
    call('HSET', TAKEN, token, job.id)
    Job.start(job, token)
    give(job, token, known_to_host, rerun)
  end
end
return {
  stale = stale, taken = taken, rooms_first = rooms_first,
  wait = due < NEVER and math.max(due - now, 0) or nil,
}
