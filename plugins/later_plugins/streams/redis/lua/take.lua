-- Leases up to `count` events to a consumer: first those that are due again, then new ones.
-- Request: stream, defaults, group, setup (to join with), count, lease, quiet (keep word of a gap for later).
-- Result: events, deliveries (of the first few; the rest are new) and wait; or one of absent, types and missed.
-- A count of 0 leases nothing, and has for its result `ready` (whether a greater count would find something) and
-- `done` (the position, less the events that are pending).
-- Include: groups
local stream = request.setup and Log.open(request.stream, request.defaults) or Log.get(request.stream)
local group, differs
if request.setup then group, differs = Group.join(stream, request.group, request.setup) else
  group = Group.get(stream, request.group)
end
if not group then return {absent = true} end
if differs then return {types = group.types or '*'} end

local page = Log.page(stream)
local wanted, expires = math.min(request.count, page), now + (request.lease or group.lease or GROUP_LEASE)
local events, deliveries = {}, {}

local function matches(pattern, text)
  if not string.find(pattern, '*', 1, true) then return pattern == text end
  local head, middle, tail = string.match(pattern, '^([^*]*)(.*%*)([^*]*)$')
  if string.sub(text, 1, #head) ~= head then return false end
  local position = #head
  for piece in string.gmatch(middle, '[^*]+') do
    position = select(2, string.find(text, piece, position + 1, true))
    if not position then return false end
  end
  return #text - #tail >= position and string.sub(text, #text - #tail + 1) == tail
end

local verdicts = {}
local function is_wanted(kind)
  if verdicts[kind] == nil then
    verdicts[kind] = false
    for pattern in string.gmatch(group.types, '[^\n]+') do verdicts[kind] = verdicts[kind] or matches(pattern, kind) end
  end
  return verdicts[kind]
end

local function take_again()
  local budget = page
  while budget > 0 and #events < wanted do
    local member = due_in(Group.key(stream, group, 'due'), 1)[1]
    if not member then return end
    local run = Group.run(member)
    local spent = Group.is_spent(group, run)
    local to = math.min(run.last, run.first + (spent and budget or math.min(budget, wanted - #events)) - 1)
    budget = budget - (to - run.first + 1)
    if run.first < stream.first and not run.copied then
      Group.withdraw(stream, group, run, run.first, math.min(run.last, stream.first - 1))
    elseif spent then
      Group.mark_dead(stream, group, run, run.first, to, 'it was not acknowledged in time')
    else
      for _, json in ipairs(select(2, Group.withdraw(stream, group, run, run.first, to))) do
        table.insert(events, json)
        table.insert(deliveries, run.deliveries + 1)
      end
      Group.hold(stream, group, run.first, to, run.deliveries + 1, expires, run.copied)
    end
  end
end

local function take_new()
  local every_type = (group.types or '*') == '*'
  local position, from, taken = group.position, group.position, #events
  local stop, count = math.min(stream.next, position + page), wanted - taken
  while position < stop and taken < wanted do
    local entries = Log.read(stream, position, math.min(count, stop - position))
    if #entries == 0 then break end
    for index = 1, #entries do
      local fields = entries[index][2]
      local fits = every_type or is_wanted(fields[1])
      if fits and not (fields[4] and tonumber(fields[4]) > now) then
        taken = taken + 1
        events[taken] = fields[2]
      else
        Group.hold(stream, group, from, position - 1, 1, expires)
        if fits then Group.hold(stream, group, position, position, 0, tonumber(fields[4])) end
        from = position + 1
      end
      position = position + 1
      if taken == wanted then break end
    end
    count = count * 4
  end
  Group.hold(stream, group, from, position - 1, 1, expires)
  group.position = position
end

-- Passes the events of other types, and gives whether one of its own waits.
local function pass_unwanted()
  local left = math.min(stream.next - group.position, page)
  for _, entry in ipairs(left > 0 and Log.read(stream, group.position, left) or {}) do
    if not group.types or is_wanted(entry[2][1]) then return true end
    group.position = group.position + 1
  end
  return #due_in(Group.key(stream, group, 'due'), 1) > 0
end

local position, pending = group.position, group.pending
if group.position < stream.first then
  group.missed, group.position = group.missed + stream.first - group.position, stream.first
end
if group.missed == 0 and group.pending > 0 then take_again() end
if group.missed == 0 then take_new() end
local ready = request.count == 0 and group.missed == 0 and pass_unwanted()
local missed = #events == 0 and not request.quiet and group.missed or 0
group.missed = group.missed - missed
if missed > 0 or group.position ~= position or group.pending ~= pending then Group.commit(stream, group) end
if missed > 0 then return {missed = missed} end
if request.count == 0 then return {ready = ready, done = group.position - group.pending} end
local wait = group.missed == 0 and Group.wait(stream, group)
return '{"wait":' .. (wait and string.format('%d', wait) or 'null')
  .. ',"deliveries":[' .. table.concat(deliveries, ',') .. '],"events":[' .. table.concat(events, ',') .. ']}'
