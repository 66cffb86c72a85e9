-- Who waits for what. docs/architecture.md draws it, and rooms/engine/lines.py is the same.
-- Jobs stand in a lane, `=<limits>\n<route>`. Each limit has a line for each route, `<limit>\n<route>`, and a lane that
-- a keyed limit blocks stands there. Any other lane stands in its group, `+<unkeyed limits>\n<route>`, and the group in
-- the line of the limit that blocks its first lane, or with none in the line of FREE. So the lanes of many keys move
-- between shared limits as one.
--   lanes:<lane>  sorted set of jobs      lines:<line or group>  sorted set of lanes or groups, by ticket
--   lines         hash: for each lane and group, the line that it stands in, its ticket, and its tries without a turn
-- Include: jobs/records, due
local Lines = {}
local PLACE = {line = 'string', ticket = 'number'}
local places, changed_places, moves_left = {}, {}, MOST_MOVES

local function place_of(party)
  if not places[party] then
    places[party] = read_record(prefix .. 'lines', party, PLACE) or {}
    places[party].id = party
  end
  return places[party]
end

table.insert(at_commit, function()
  for party, place in pairs(changed_places) do
    place.id = nil
    if place.line then
      call('HSET', prefix .. 'lines', party, cjson.encode(place))
    else
      call('HDEL', prefix .. 'lines', party)
    end
  end
end)

local function is_group(id)
  return string.sub(id, 1, 1) == '+'
end

local function first_in(line)
  return first(prefix .. 'lines:' .. line)
end

-- The limit's id and the route.
local function parts_of(line)
  return string.match(line, '^([^\n]*)\n(.*)$')
end

local function note_route(limit_id, route, present)
  if limit_id == FREE then return end
  local limit = Limit.get(limit_id)
  limit.routes[route] = present
  Limit.save(limit)
end

-- Moves a lane or a group to a line, or with no line out of the one that it is in. Whoever is behind it gets a look.
local function step_to(place, line, ready)
  local old = place.line
  if old and old ~= line then call('ZREM', prefix .. 'lines:' .. old, place.id) end
  if line then call('ZADD', prefix .. 'lines:' .. line, int(place.ticket), place.id) end
  place.line, changed_places[place.id] = line, place
  if old and not is_group(old) then
    local limit_id, route = parts_of(old)
    local others = old == line or call('EXISTS', prefix .. 'lines:' .. old) == 1
    Due.set(route, limit_id, others and now or nil)
    if not others then note_route(limit_id, route, nil) end
  end
  if line and line ~= old and not is_group(line) then
    local limit_id, route = parts_of(line)
    Due.set(route, limit_id, ready, true)
    note_route(limit_id, route, true)
  end
end

-- A job that a worker of its queue could not run stands apart, with the others of its task.
function Lines.route_of(job)
  return job.set_aside and job.route .. '\n' .. job.task or job.route
end

local function name_of(mark, job, shared_only)
  local ids
  for _, need in ipairs(job.needs) do
    local id = need.limit
    if not shared_only or string.sub(id, -1) == ':' then ids = ids and ids .. ',' .. id or id end
  end
  return mark .. (ids or '') .. '\n' .. Lines.route_of(job)
end

function Lines.lane_of(job)
  return place_of(name_of('=', job))
end

function Lines.holds(lane_id, job)
  return job and job.parked and name_of('=', job) == lane_id
end

-- The first job of a lane. Entries that have lost their jobs are dropped on the way.
function Lines.head(lane)
  for _ = 1, MOST_DAMAGED do
    local id = first_member(prefix .. 'lanes:' .. lane.id)
    local job = id and Job.get(id)
    if not id or Lines.holds(lane.id, job) then return job end
    call('ZREM', prefix .. 'lanes:' .. lane.id, id)
    note_damage()
  end
end

local function withdraw(lane)
  local line = lane.line
  step_to(lane, nil)
  if line and is_group(line) then
    local group, ticket = place_of(line), select(2, first_in(line))
    if ticket == group.ticket then return end
    group.ticket = ticket
    step_to(group, ticket and group.line)
  end
end

-- Has a lane wait for `limit`, or only for a worker. That should be ready for its first job, `job`, at `ready`.
local function stand(lane, job, limit, ready)
  withdraw(lane)
  local line = (limit and limit.id or FREE) .. '\n' .. Lines.route_of(job)
  if limit and Limit.keyed(limit) then return step_to(lane, line, ready) end
  local group = place_of(name_of('+', job, true))
  step_to(lane, group.id)
  if group.line and group.ticket < lane.ticket then return end
  group.ticket = lane.ticket
  step_to(group, line, ready)
end

function Lines.oversize(job)
  for _, need in ipairs(job.needs) do
    local capacity = Limit.too_small(Limit.get(need.limit), need.cost)
    if capacity then return need, capacity end
  end
end

local function ready_for(limit, job, cost, ticket)
  local claim, ready, cause = limit.claim, Limit.ready(limit, job, cost, 1)
  if cause and (ready ~= limit.held or cause ~= limit.cause) then
    limit.held, limit.cause = ready, cause
    Limit.save(limit)
  end
  if not claim or claim.expires <= now or claim.ticket >= ticket then return ready end
  return math.max(ready, math.min(Limit.ready(limit, job, claim.cost + cost, 2), claim.expires))
end

-- The limit that will hold a job longest and until when, or nothing if it may go. Older tickets go first.
local function blocker(job, ticket)
  local route, worst, latest = Lines.route_of(job), nil, nil
  for _, need in ipairs(Lines.oversize(job) and {} or job.needs) do
    local limit = Limit.get(need.limit)
    local ready = ready_for(limit, job, need.cost, ticket)
    local behind = limit.routes[route] and (select(2, first_in(limit.id .. '\n' .. route)) or ticket) < ticket
    if behind then ready = math.max(ready, tonumber(call('ZSCORE', Due.key(route), limit.id)) or now) end
    if (behind or ready > now) and (not worst or ready > latest) then worst, latest = limit, ready end
  end
  return worst, latest
end

local function cost_in(limit, job)
  for _, need in ipairs(job.needs) do
    if need.limit == limit.id then return need.cost end
  end
end

local function claimed_before(limit, ticket)
  return limit.claim and limit.claim.expires > now and limit.claim.ticket < ticket
end

-- Drops a claim whose moment has passed. The miss counts for the lane that made it, whichever lane finds it.
local function note_miss(limit)
  local claim = limit.claim
  if not (claim and claim.grace and claim.expires <= now) then return end
  local lane = place_of(claim.lane)
  lane.misses = claim.grace < request.lease and (lane.misses or 0) + 1 or nil  -- the longest wait is not made twice
  changed_places[lane.id], limit.claim = lane, nil
  Limit.save(limit)
end

-- A lane that had its turn at one limit and must now wait for another keeps its share of the first. Otherwise two
-- busy limits could pass it back and forth for ever. It does so at once when the limit loses nothing by the wait.
local function claim_share(limit, lane, job, ready)
  lane.moves = (lane.moves or 0) + 1
  note_miss(limit)
  if claimed_before(limit, lane.ticket) then return end
  local cost, recovery = cost_in(limit, job), -1
  for _, rule in ipairs(Limit.rules(limit)) do
    if rule.times then
      recovery = math.max(recovery, rule.window == 'bucket' and rule.period * cost / rule.times or rule.period)
    end
  end
  local expires = ready - now <= recovery and ready + CLAIM_PER_MOVE
    or lane.moves >= MOVES_BEFORE_CLAIM and now + lane.moves * CLAIM_PER_MOVE
  if expires then limit.claim = {lane = lane.id, ticket = lane.ticket, cost = cost, expires = expires} end
  Limit.save(limit)
end

-- A lane whose worker came for it too early keeps its share for a moment after it is ready, so that the workers of
-- another queue cannot always be first. The moment doubles each time that its own workers come too late.
local function claim_turn(limit, lane, job, ready)
  if claimed_before(limit, lane.ticket) then return end
  note_miss(limit)
  local grace = math.min(FIRST_GRACE * 2 ^ math.min(lane.misses or 0, MOST_DOUBLINGS), request.lease)
  local expires = math.min(ready + grace, NEVER)
  limit.claim = {lane = lane.id, ticket = lane.ticket, cost = cost_in(limit, job), grace = grace, expires = expires}
  changed_places[lane.id] = lane
  Limit.save(limit)
end

function Lines.unclaim(lane, job)
  lane.moves, lane.misses = nil, nil
  for _, need in ipairs(job.needs) do
    local limit = Limit.get(need.limit)
    if limit.claim and limit.claim.lane == lane.id then
      limit.claim = nil
      Limit.wake_lines(limit)
    end
  end
end

-- Gives a lane the place in its group that its ticket says, and the group that of its first lane.
local function retake_place(lane, group)
  step_to(lane, group.id)
  local ticket = select(2, first_in(group.id))
  if ticket == group.ticket and ticket ~= lane.ticket then return end
  group.ticket = ticket
  step_to(group, group.line)
end

-- Puts a lane where its first job has to wait, or drops it if it has none. `asked` means that its worker is there.
function Lines.arrange(lane, asked)
  local job = Lines.head(lane)
  if not job then return withdraw(lane) end
  lane.ticket = lane.ticket or job.place
  -- A lane that waits only for a worker is in no limit's line, so it need not step out to see what blocks it.
  local group = lane.line and is_group(lane.line) and place_of(lane.line)
  local is_free = group and group.line == FREE .. '\n' .. Lines.route_of(job)
  if not is_free then withdraw(lane) end
  local limit, ready = blocker(job, lane.ticket)
  if is_free and not limit then return retake_place(lane, group) end
  if limit and asked then claim_turn(limit, lane, job, ready) end
  stand(lane, job, limit, ready or now)
end

-- The first lane in a line or group, and its first job.
-- If a record on the way is lost, what led to it is removed instead.
local function first_lane(line)
  local party = first_member(prefix .. 'lines:' .. line)
  local place = party and place_of(party)
  if not place and is_group(line) then
    step_to(place_of(line), nil)
  elseif not place then
    local limit_id, route = parts_of(line)
    Due.set(route, limit_id, nil)
    note_route(limit_id, route, nil)
  elseif place.line ~= line then
    call('ZREM', prefix .. 'lines:' .. line, party)
  elseif is_group(party) then
    return first_lane(party)
  else
    local job = Lines.head(place)
    if job then return place, job end
    withdraw(place)
  end
  note_damage()
end

-- The next job of a route that its limits allow, and its lane. A step makes only so many moves to find one.
function Lines.next(route)
  repeat
    local limit_id, due = Due.first(route)
    if not limit_id or due > now then return nil end
    local lane, job = first_lane(limit_id .. '\n' .. route)
    if lane then
      local other, ready = blocker(job, lane.ticket)
      if not other then return job, lane end
      if other.id ~= limit_id and limit_id ~= FREE then claim_share(Limit.get(limit_id), lane, job, ready) end
      claim_turn(other, lane, job, ready)
      if other.id == limit_id then Due.set(route, limit_id, ready) else stand(lane, job, other, ready) end
    end
    moves_left = moves_left - 1
  until moves_left <= 0
end
