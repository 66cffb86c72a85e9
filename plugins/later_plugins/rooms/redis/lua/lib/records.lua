-- Rooms and limits, each read once and written once in a step. The fields are those of rooms/engine/models.py.
-- A limit is one key of one room, `<room>:<key>`. Amounts are in thousandths of a unit.
--   rooms, limits:records  hashes of JSON records
--   rooms:running          hash: how many jobs run in each room, which changes far more often than its record
--   rooms:expiry           sorted set: when a room's first definition expires
--   rooms:rescans          hash: how far each changed room's limits have been woken
--   room:<room>            sorted set: the room's limits, by name
--   limits:idle            sorted set: when each unused limit may have nothing left to remember
-- Include: jobs/common, plans, adaptive, key_index
local Room, Limit = {}, {}
local LIMITS = prefix .. 'limits:records'
local ROOM, LIMIT = {name = 'string', rules = 'table'}, {id = 'string', room = 'string', routes = 'table'}
local rooms, limits, changed_rooms, changed_limits, rules_of = {}, {}, {}, {}, {}
local started_in = {}  -- by room: how many more jobs run than `rooms:running` says

function Room.get(name)
  if not rooms[name] then
    rooms[name] = read_record(prefix .. 'rooms', name, ROOM)
      or {name = name, rules = {}, resumes = 0, resets = 0}
  end
  return rooms[name]
end

function Room.save(room)
  changed_rooms[room.name] = room
end

function Room.running(name)
  local stored = redis.pcall('HGET', prefix .. 'rooms:running', name)
  return (type(stored) == 'string' and tonumber(stored) or 0) + (started_in[name] or 0)
end

function Room.count_running(room, change)
  started_in[room.name] = (started_in[room.name] or 0) + change
  if not next(room.rules) then Room.save(room) end  -- it may have no record yet
end

-- A count falls below zero, or is not a number, only if it was damaged.
local function write_running(name, change)
  local key = prefix .. 'rooms:running'
  local count = redis.pcall('HINCRBY', key, name, string.format('%d', change))
  if type(count) == 'number' and count > 0 then return end
  if type(redis.pcall('HDEL', key, name)) ~= 'number' then call('UNLINK', key) end
  if count ~= 0 then note_damage() end
end

-- To be called when a definition or an override has changed.
function Room.forget_rules()
  rules_of = {}
end

-- Has every limit of the room looked at again, a few in each tick.
function Room.rescan(room)
  call('HSET', prefix .. 'rooms:rescans', room.name, '-')
  wake_at(now)
end

function Room.index(room)
  Room.forget_rules()
  local expires = NEVER
  for _, rule in pairs(room.rules) do expires = math.min(expires, rule.expires) end
  if expires < NEVER then
    call('ZADD', prefix .. 'rooms:expiry', int(expires), room.name)
  else
    call('ZREM', prefix .. 'rooms:expiry', room.name)
  end
  Room.save(room)
end

function Room.declare(definitions, by_worker, renew)
  for name, rule in pairs(definitions or {}) do
    local room = Room.get(name)
    local known = room.rules[rule.id]
    local stale = known and renew and known.expires < now + request.lease * RENEW_RULE_BELOW
    if known and rule.boundaries and rule.boundaries[1] > (known.boundaries or {0})[1] then stale = true end
    if stale or (not known and (by_worker or not next(room.rules))) then
      -- It outlasts its worker's presence, so that no queue looks alive while its rooms look gone.
      rule.expires = math.max(known and known.expires or 0, now + math.floor(request.lease * RULE_LEASES))
      room.rules[rule.id] = rule
      Room.index(room)
    end
  end
end

function Limit.get(id)
  local limit = limits[id]
  if not limit then
    limit = read_record(LIMITS, id, LIMIT) or {
      id = id, room = string.match(id, '^[^:]*'), new = true, meters = {}, observed = {}, routes = {},
      running = 0, waiting = 0, backlog = 0, total = 0, entries = 0, charges = 0,
    }
    limits[id] = limit
  end
  local room = rooms[limit.room] or Room.get(limit.room)
  -- What was done to the whole room reaches each key when it is next read.
  if limit.resumes ~= room.resumes then
    limit.resumes, limit.paused, limit.refused, limit.failures, limit.open = room.resumes, nil, nil, nil, nil
  end
  if limit.resets ~= room.resets then limit.resets, limit.override, limit.adapted = room.resets, nil, nil end
  if limit.plan and limit.plan.expires <= now then limit.plan = nil end
  if limit.adapted and limit.adapted.expires <= now and limit.running == 0 then limit.adapted = nil end
  return limit
end

function Limit.save(limit)
  changed_limits[limit.id] = limit
end

function Limit.keyed(limit)
  return string.sub(limit.id, -1) ~= ':'
end

local function overlay(rule, layer)
  for name, value in pairs(layer) do rule[name] = value end
end

-- Every live definition holds, so the stricter one does. With none, the room is gone and holds nobody.
function Limit.rules(limit)
  if rules_of[limit] then return rules_of[limit] end
  local room, rules = Room.get(limit.room), {}
  rules_of[limit] = rules
  for _, declared in pairs(room.rules) do
    local rule = {id = nil, times = nil, period = nil, window = nil, capacity = nil}  -- room for its usual fields
    overlay(rule, declared)
    if room.override then overlay(rule, room.override) end
    if limit.override then overlay(rule, limit.override) end
    if not (rule.period and rule.times) then rule.times = nil end
    rule.capacity = rule.times and (rule.window == 'bucket' and rule.burst or rule.times)
    if rule.adaptive then rules.adaptive = Pace.slower(rules.adaptive, rule) end
    table.insert(rules, rule)
  end
  if limit.plan and #rules > 0 then Plan.apply(limit.plan, rules) end
  return rules
end

local function forgettable_at(limit)
  if limit.running + limit.waiting > 0 or limit.override or next(limit.routes) then return NEVER end
  local time = math.max(limit.keep or 0, limit.paused or 0, limit.refused or 0, limit.failures and limit.remember or 0)
  for _, seen in ipairs(limit.observed) do time = math.max(time, seen.expires) end
  if limit.plan then time = math.max(time, limit.plan.expires) end
  if limit.adapted then time = math.max(time, limit.adapted.expires) end
  -- The period may have grown since the last start.
  for _, rule in ipairs(time <= now and limit.newest and Limit.rules(limit) or {}) do
    if rule.times then time = math.max(time, limit.newest + rule.period) end
  end
  return time
end

local function write_limit(limit)
  local room = Room.get(limit.room)
  if KeyIndex.note(limit, room) then Room.save(room) end
  local id, forget = limit.id, forgettable_at(limit)
  if forget <= now then
    limits[id] = nil
    if limit.new then return end
    call('HDEL', LIMITS, id)
    call('ZREM', prefix .. 'room:' .. limit.room, id)
    call('UNLINK', prefix .. 'spent:' .. id)
    call('ZREM', prefix .. 'limits:idle', id)
    return Room.save(room)
  end
  if forget < (limit.idle or NEVER) then
    limit.idle = forget
    call('ZADD', prefix .. 'limits:idle', int(forget), id)
  end
  if limit.new then call('ZADD', prefix .. 'room:' .. limit.room, 0, id) end
  limit.new = nil
  call('HSET', LIMITS, id, cjson.encode(limit))
end

-- Has some of the limits deleted that have nothing left to remember, and returns whether there may be more.
function Limit.forget_idle(budget)
  local idle = due_in(prefix .. 'limits:idle', budget)
  for _, id in ipairs(idle) do
    call('ZREM', prefix .. 'limits:idle', id)
    Limit.get(id).idle = nil
    Limit.save(Limit.get(id))
  end
  return #idle == budget
end

function Room.flush()
  for _, limit in pairs(changed_limits) do write_limit(limit) end
  for name, room in pairs(changed_rooms) do
    if next(room.rules) or room.override or math.max(room.paused or 0, room.refused or 0) > now
      or call('EXISTS', prefix .. 'room:' .. name) == 1 then
      call('HSET', prefix .. 'rooms', name, cjson.encode(room))
    else
      call('HDEL', prefix .. 'rooms', name)
      call('HDEL', prefix .. 'rooms:rescans', name)
    end
  end
  for name, change in pairs(started_in) do
    if change ~= 0 then write_running(name, change) end
  end
  changed_limits, changed_rooms, started_in = {}, {}, {}
end

table.insert(at_commit, function() Room.flush() end)
