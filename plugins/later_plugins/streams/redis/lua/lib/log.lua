-- A stream's log and its retention. The records' fields are those of streams/record.py; engine/log.py is the twin.
--   streams                hash: each stream's record
--   streams:trim           sorted set: streams, by when retention next has something to remove
--   stream:<name>:log      Redis stream: id <offset>-<due>, one field named after the type, and a second if delayed
--   stream:<name>:schemas  hash: schema, schemas
local Log = {}

function Log.key(stream, part)
  return prefix .. 'stream:' .. stream.name .. ':' .. part
end

function Log.get(name)
  local stored = call('HGET', prefix .. 'streams', name)
  return stored and cjson.decode(stored) or nil
end

function Log.save(stream)
  call('HSET', prefix .. 'streams', stream.name, cjson.encode(stream))
end

function Log.open(name, defaults)
  local stream = Log.get(name)
  if stream then return stream end
  stream = {name = name, first = 0, next = 0, largest = 1, version = '', subscriptions = 0}
  for option, value in pairs(defaults or {}) do stream[option] = value end
  Log.save(stream)
  return stream
end

function Log.schemas(stream)
  local stored = call('HMGET', Log.key(stream, 'schemas'), 'schema', 'schemas')
  return {version = stream.version, schema = stored[1] or nil, schemas = stored[2] or nil}
end

function Log.notify(stream)
  notify('stream:' .. stream.name)
  if stream.subscriptions > 0 then notify('pump') end
end

-- How many events one step may read.
function Log.page(stream)
  return math.max(1, math.min(EVENTS_PER_STEP, math.floor(EVENT_BYTES_PER_STEP / stream.largest)))
end

function Log.read(stream, from, count)
  return call('XRANGE', Log.key(stream, 'log'), string.format('%d', from), '+', 'COUNT', string.format('%d', count))
end

-- The oldest offset that a group still needs, and that group: of several, the first by name.
local function floor_of(stream)
  local floor, holder = stream.next, nil
  local groups = call('HGETALL', Log.key(stream, 'groups'))
  for index = 1, #groups, 2 do
    local _, held = first(Log.key(stream, 'held:' .. groups[index]))
    local needed = math.min(cjson.decode(groups[index + 1]).position, held or stream.next)
    if needed < floor or (needed == floor and holder and groups[index] < holder) then
      floor, holder = needed, groups[index]
    end
  end
  return floor, holder, #groups > 0
end

-- Whether the event must stay, until when, and whether for a group's sake alone.
local function stays(stream, offset, due, surplus, floor, force)
  if due > now and not (force and offset < surplus) then return true, due end
  local expires = stream.retention and due + stream.retention or NEVER
  if offset >= surplus and expires > now then return true, expires end
  local forced = stream.force_after and due + stream.force_after or NEVER
  return offset >= floor and not force and forced > now, forced, true
end

-- Removes up to `budget` events from the head. `compact` adds `before`, or else all that every group is done with.
-- Returns how many went and whether more are to go. The caller saves the stream.
function Log.trim(stream, budget, compact)
  local floor, holder, has_groups = floor_of(stream)
  local surplus = stream.max_events and stream.next - stream.max_events or 0
  if compact then surplus = math.max(surplus, compact.before or (has_groups and floor or 0)) end
  local from, count, stopped, wake, held = stream.first, 2, false, nil, false
  local stop = math.min(stream.next, from + budget)
  while stream.first < stop and not stopped do
    local entries = Log.read(stream, stream.first, math.min(count, stop - stream.first, Log.page(stream)))
    if #entries == 0 then stream.first = stream.next end  -- someone deleted the log's key
    for _, entry in ipairs(entries) do
      local due = tonumber(string.match(entry[1], '%d+$'))
      stopped, wake, held = stays(stream, stream.first, due, surplus, floor, compact and compact.force)
      if stopped then break end
      stream.first = stream.first + 1
    end
    count = count * 4
  end
  if stream.first > from then call('XTRIM', Log.key(stream, 'log'), 'MAXLEN', int(stream.next - stream.first)) end

  local more = not stopped and stream.first < stream.next
  stream.held_by = stopped and held and holder or nil
  stream.trim_at = more and now or (stopped and wake < NEVER and math.max(wake, now + SHORTEST_TRIM_WAIT)) or nil
  if stream.trim_at then
    call('ZADD', prefix .. 'streams:trim', int(stream.trim_at), stream.name)
  else
    call('ZREM', prefix .. 'streams:trim', stream.name)
  end
  return stream.first - from, more
end

local function trim_is_due(stream)
  if stream.trim_at and stream.trim_at <= now then return true end
  if stream.max_events and stream.next - stream.first > stream.max_events then
    return not stream.held_by or stream.force_after == 0
  end
  return stream.retention and not stream.trim_at and not stream.held_by
end

-- Appends the request's entries (type, body, type, body, ...) once, however often the step runs, and calls `hear`
-- with each. Returns the first offset and the time, or else the schemas, if the publisher's are out of date.
function Log.append(hear)
  local receipt_key = prefix .. 'streams:receipt:' .. request.writer
  local receipt = call('GET', receipt_key)
  local serial = request.serial .. ' '
  if receipt and string.sub(receipt, 1, #serial) == serial then return string.sub(receipt, #serial + 1) end

  local stream = Log.open(request.stream, request.defaults)
  if stream.version ~= request.version then return cjson.encode(Log.schemas(stream)) end
  local key, entries, due = Log.key(stream, 'log'), request.entries, now + (request.delay or 0)
  local due_text = due > now and int(due) or now_text
  local times = ',' .. now_text .. ',' .. due_text .. ','
  local reply = string.format('[%d,%s]', stream.next, now_text)
  for index = 1, #entries, 2 do
    local offset = string.format('%d', stream.next)
    local json = '[' .. offset .. times .. entries[index + 1]
    if due > now then
      call('XADD', key, offset .. '-' .. due_text, entries[index], json, 'due', due_text)
    else
      call('XADD', key, offset .. '-' .. due_text, entries[index], json)
    end
    if hear then
      hear({
        type = entries[index], correlation_id = request.correlation_id, offset = stream.next, due = due, json = json,
      })
    end
    stream.next = stream.next + 1
    if #json > stream.largest then stream.largest = #json end
  end
  -- It removes more than it adds, so retention keeps up with no pump alive.
  if trim_is_due(stream) then Log.trim(stream, #entries + Log.page(stream)) end
  Log.save(stream)
  Log.notify(stream)
  call('SET', receipt_key, serial .. reply, 'PX', '120000')
  return reply
end
