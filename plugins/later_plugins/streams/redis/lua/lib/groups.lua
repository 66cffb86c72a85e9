-- A group has passed every event before its position. Those it has not finished with are kept as runs: stretches of
-- offsets that share a count of deliveries and a time at which they are due again. engine/groups.py is the twin.
--   stream:<name>:groups          hash: each group's record
--   stream:<name>:held:<group>    sorted set: runs, by first offset
--   stream:<name>:due:<group>     sorted set: the same runs, by time
--   stream:<name>:dead:<group>    sorted set: why each dead event died, by offset
--   stream:<name>:copies:<group>  hash: dead and revived events, which outlive the log's retention
--   streams:declared              sorted set: subscriptions, by when a worker last declared them
-- Include: log
local Group = {}

function Group.key(stream, group, part)
  return Log.key(stream, part .. ':' .. group.name)
end

function Group.get(stream, name)
  local stored = stream and call('HGET', Log.key(stream, 'groups'), name)
  return stored and cjson.decode(stored) or nil
end

function Group.save(stream, group)
  call('HSET', Log.key(stream, 'groups'), group.name, cjson.encode(group))
end

-- Saves a group that may have moved, and removes what was kept for its sake.
function Group.commit(stream, group)
  Group.save(stream, group)
  if stream.held_by == group.name then
    Log.trim(stream, 2 * Log.page(stream))
    Log.save(stream)
  end
end

-- Makes or updates a group. Returns it, and true if it reads other types than `setup` asks for.
function Group.join(stream, name, setup)
  local group = Group.get(stream, name)
  local new = not group
  if new then
    group = {name = name, position = setup.present and stream.next or stream.first, pending = 0, missed = 0}
  elseif setup.only_if_new then
    return group
  elseif setup.types and setup.types ~= (group.types or '*') and not setup.replace then
    return group, true
  end
  if setup.task then
    if not group.task then
      stream.subscriptions = stream.subscriptions + 1
      Log.save(stream)
    end
    group.declared = now
    call('ZADD', prefix .. 'streams:declared', int(now), stream.name .. ' ' .. name)
  end
  for _, option in ipairs({'types', 'lease', 'max_deliveries', 'task'}) do
    group[option] = setup[option] or group[option]
  end
  Group.save(stream, group)
  return group
end

function Group.run(member)
  local from, to, deliveries, due, copied = string.match(member, '(%d+) (%d+) (%d+) (%d+) (%d)')
  return {
    first = tonumber(from), last = tonumber(to), deliveries = tonumber(deliveries), due = tonumber(due),
    copied = copied == '1', member = member,
  }
end

function Group.hold(stream, group, from, to, deliveries, due, copied)
  if from > to then return end
  -- Padded, since runs that are due together are taken in the order of their text.
  local member = string.format('%015d %d %d %d %d', from, to, deliveries, due, copied and 1 or 0)
  call('ZADD', Group.key(stream, group, 'held'), string.format('%d', from), member)
  call('ZADD', Group.key(stream, group, 'due'), string.format('%d', due), member)
  group.pending = group.pending + to - from + 1
end

-- Takes the offsets from `from` to `to` out of a run, and leaves the rest of it as it was.
function Group.cut(stream, group, run, from, to)
  call('ZREM', Group.key(stream, group, 'held'), run.member)
  call('ZREM', Group.key(stream, group, 'due'), run.member)
  group.pending = group.pending - (run.last - run.first + 1)
  Group.hold(stream, group, run.first, from - 1, run.deliveries, run.due)
  Group.hold(stream, group, to + 1, run.last, run.deliveries, run.due)
end

function Group.finish(stream, group, run, from, to)
  Group.cut(stream, group, run, from, to)
  if run.copied then call('HDEL', Group.key(stream, group, 'copies'), int(from)) end
end

-- The runs that overlap some offsets, last first.
function Group.overlapping(stream, group, from, to, most)
  local found, key = {}, Group.key(stream, group, 'held')
  while to >= from and #found < most do
    local member = call('ZREVRANGEBYSCORE', key, string.format('%d', to), '-inf', 'LIMIT', '0', '1')[1]
    local run = member and Group.run(member)
    if not run or run.last < from then break end
    table.insert(found, run)
    to = run.first - 1
  end
  return found
end

-- Cuts some of a run out, and returns the first offset of it that is still kept and the events from there.
function Group.withdraw(stream, group, run, from, to)
  Group.cut(stream, group, run, from, to)
  if run.copied then return from, {call('HGET', Group.key(stream, group, 'copies'), int(from))} end
  local kept, events = math.min(math.max(from, stream.first), to + 1), {}
  group.missed = group.missed + kept - from
  for index, entry in ipairs(kept <= to and Log.read(stream, kept, to - kept + 1) or {}) do
    events[index] = entry[2][2]
  end
  return kept, events
end

function Group.mark_dead(stream, group, run, from, to, reason)
  local kept, events = Group.withdraw(stream, group, run, from, to)
  for index, json in ipairs(events) do
    local offset = kept + index - 1
    call('ZADD', Group.key(stream, group, 'dead'), int(offset), cjson.encode({offset, run.deliveries, reason}))
    call('HSET', Group.key(stream, group, 'copies'), int(offset), json)
  end
end

function Group.is_spent(group, run)
  local most = group.max_deliveries or GROUP_MAX_DELIVERIES
  return most > 0 and run.deliveries >= most
end

-- Milliseconds until the group has something to take, or nil.
function Group.wait(stream, group)
  if group.position < stream.next or group.missed > 0 then return 0 end
  local _, due = first(Group.key(stream, group, 'due'))
  return due and math.max(due - now, 0)
end
