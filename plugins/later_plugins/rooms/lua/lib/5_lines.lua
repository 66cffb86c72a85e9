-- Who waits for what. docs/architecture.md draws it.
-- Jobs stand in a lane, `=<limits>\n<route>`. A lane that a keyed limit blocks stands in that limit's line.
-- Any other lane stands in its group, `+<unkeyed limits>\n<route>`, and the group in the line of the limit that blocks
-- its first lane. So the lanes of many keys move between shared limits as one.
--   lane:<lane>  sorted set of jobs      line:<limit or group>  sorted set of lanes or groups, by ticket
--   places       hash: for each lane and group, the line that it stands in, its ticket and its moves without a turn
local Lines = {}
local RELEASED_PER_WORKER, CLAIM_PER_MOVE, MOVES_BEFORE_CLAIM = 16, 30000, 3
local places, changed_places = {}, {}

local function place_of(party)
  if not places[party] then
    local stored = call('HGET', prefix .. 'places', party)
    places[party] = stored and cjson.decode(stored) or {}
    places[party].id = party
  end
  return places[party]
end

table.insert(at_commit, function()
  for party, place in pairs(changed_places) do
    if place.line then
      call('HSET', prefix .. 'places', party, cjson.encode({line = place.line, ticket = place.ticket, moves = place.moves}))
    else
      call('HDEL', prefix .. 'places', party)
    end
  end
end)

local function is_group(id)
  return string.sub(id, 1, 1) == '+'
end

local function first_in(line)
  return first(prefix .. 'line:' .. line)
end

local function count_standing(line, change)
  if is_group(line) then return end
  local limit = Limit.get(line)
  limit.standing = limit.standing + change
  if limit.standing == 0 then limit.due = nil end
  Limit.save(limit)
end

-- Moves a lane or a group to a line, or with no line out of the one that it is in.
local function step_to(place, line)
  if place.line ~= line then
    if place.line then
      call('ZREM', prefix .. 'line:' .. place.line, place.id)
      count_standing(place.line, -1)
    end
    if line then count_standing(line, 1) end
  end
  if line then call('ZADD', prefix .. 'line:' .. line, int(place.ticket), place.id) end
  place.line, changed_places[place.id] = line, place
end

local function name_of(mark, job, shared_only)
  local ids = {}
  for _, need in ipairs(job.needs) do
    if not (shared_only and Limit.keyed(Limit.get(need.limit))) then table.insert(ids, need.limit) end
  end
  return mark .. table.concat(ids, ',') .. '\n' .. job.route
end

function Lines.lane_of(job)
  return place_of(name_of('=', job))
end

function Lines.head(lane)
  local id = first(prefix .. 'lane:' .. lane.id)
  return id and Job.get(id)
end

function Lines.route(job)
  return Limit.get('|' .. job.route)
end

function Lines.withdraw(lane)
  local line = lane.line
  step_to(lane, nil)
  if line and is_group(line) then
    local group, ticket = place_of(line), select(2, first_in(line))
    if ticket == group.ticket then return end
    line, group.ticket = group.line, ticket
    step_to(group, ticket and line)
  end
  if line and Limit.get(line).standing > 0 then Limit.poke(Limit.get(line)) end
end

-- Has a lane wait for `limit`, which should be ready for its first job, `job`, at `ready`.
function Lines.stand(lane, job, limit, ready)
  Lines.withdraw(lane)
  if Limit.keyed(limit) then
    step_to(lane, limit.id)
  else
    local group = place_of(name_of('+', job, true))
    step_to(lane, group.id)
    if group.line and group.ticket < lane.ticket then return end
    if group.line then Limit.poke(Limit.get(group.line)) end
    group.ticket = lane.ticket
    step_to(group, limit.id)
  end
  Limit.poke(limit, ready)
end

function Lines.oversize(job)
  for _, need in ipairs(job.needs) do
    local capacity = Limit.too_small(Limit.get(need.limit), need.cost)
    if capacity then return need, capacity end
  end
end

local function ready_for(limit, job, cost, ticket)
  local ready, claim = Limit.ready(limit, job, limit.held + cost, limit.permits + 1), limit.claim
  if not claim or claim.expires <= now or claim.ticket >= ticket then return ready end
  local beside = Limit.ready(limit, job, limit.held + claim.cost + cost, limit.permits + 2)
  return math.max(ready, math.min(beside, claim.expires))
end

-- The limit that will hold a job longest and until when, or nothing if it may go. Older tickets go first.
function Lines.blocker(job, ticket, in_hand)
  local worst, latest
  local function consider(limit, ready)
    local behind = limit.standing > 0 and select(2, first_in(limit.id)) < ticket
    if behind then ready = math.max(ready, limit.due or NEVER) end
    if (behind or ready > now) and (not worst or ready > latest) then worst, latest = limit, ready end
  end
  for _, need in ipairs(Lines.oversize(job) and {} or job.needs) do
    local limit = Limit.get(need.limit)
    consider(limit, ready_for(limit, job, need.cost, ticket))
  end
  if not worst and not in_hand and job.route ~= Outbox.HERE then
    local route = Lines.route(job)
    consider(route, route.running < RELEASED_PER_WORKER * Outbox.workers(job.route) and now or NEVER)
  end
  return worst, latest
end

-- A lane that had its turn at one limit and must now wait for another keeps its share of the first. Otherwise two
-- busy limits could pass it back and forth for ever. It does so at once when the limit loses nothing by the wait.
local function claim_share(limit, lane, job, ready)
  lane.moves = (lane.moves or 0) + 1
  local claim, cost, recovery = limit.claim, 0, -1
  if claim and claim.expires > now and claim.ticket < lane.ticket then return end
  for _, need in ipairs(job.needs) do
    if need.limit == limit.id then cost = need.cost end
  end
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

function Lines.unclaim(lane, job)
  lane.moves = nil
  for _, need in ipairs(job.needs) do
    local limit = Limit.get(need.limit)
    if limit.claim and limit.claim.lane == lane.id then
      limit.claim = nil
      Limit.poke(limit)
    end
  end
end

-- Puts a lane where its first job has to wait, or away if it has none.
function Lines.arrange(lane)
  local job = Lines.head(lane)
  Lines.withdraw(lane)
  if not job then return end
  local limit, ready = Lines.blocker(job, lane.ticket)
  Lines.stand(lane, job, limit or Lines.route(job), ready or now)
end

-- Lets the lanes in a limit's line take turns. `release(job, lane)` sends a job on. Returns what is left of `budget`.
function Lines.serve(limit, budget, release)
  while limit.standing > 0 and budget > 0 do
    budget = budget - 1
    local party = first_in(limit.id)
    local lane = place_of(is_group(party) and first_in(party) or party)
    local job = Lines.head(lane)
    local other, ready = Lines.blocker(job, lane.ticket)
    if other == limit then
      limit.due = ready
      break
    elseif other then
      if limit.room and other.room then claim_share(limit, lane, job, ready) end
      Lines.stand(lane, job, other, ready)
    else
      release(job, lane)
    end
  end
  Limit.save(limit)
  return budget
end

-- Whether jobs of another queue wait for this limit. Lanes take turns, so the first few are a fair sample.
function Lines.wanted_elsewhere(limit, route)
  for _, party in ipairs(call('ZRANGE', prefix .. 'line:' .. limit.id, 0, 7)) do
    if string.match(party, '\n(.*)$') ~= route then return true end
  end
  return false
end
