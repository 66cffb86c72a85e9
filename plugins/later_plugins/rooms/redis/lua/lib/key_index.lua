-- Keeps the index of a room's keys, and how fast its backlog goes. See rooms/engine/key_index.py.
--   room-keys:<room>          sorted set: the limits that wait, run, are held or have an override, by rank
--   room-held:<room>:<cause>  sorted set: those that a cause holds, by until when
-- A limit's `held_under` is the cause under which it stands in the second, if any.
local KeyIndex = {}

local function hold_of(limit)
  local breaker = limit.open and (limit.probe and NEVER or limit.open) or 0
  if (limit.paused or 0) > now then return 'paused', limit.paused end
  if (limit.refused or 0) > now then return 'retry_after', limit.refused end
  if breaker > now then return 'breaker', breaker end
  local cause, held = limit.cause, limit.held or 0
  if held > now and (cause == 'limit' or cause == 'concurrency') then return cause, held end
  if cause ~= 'provider' then held = 0 end
  for _, seen in ipairs(limit.observed) do
    if seen.remaining <= 0 then held = math.max(held, seen.expires) end
  end
  if held > now then return 'provider', held end
end

-- Called as a limit is written. Returns whether that has changed its room.
function KeyIndex.note(limit, room)
  if limit.waiting == 0 or (limit.paused or 0) > now then limit.pace = nil end
  if string.sub(limit.id, -1) == ':' then return false end
  local id, was, cause, held = limit.id, limit.held_under, hold_of(limit)
  local since = limit.waiting > 0 and select(2, first(prefix .. 'parked:' .. id))
  local rank = since or ((limit.running > 0 or limit.override) and 2 * NEVER)
    or (cause and NEVER + held)
  if rank then
    call('ZADD', prefix .. 'room-keys:' .. room.name, int(rank), id)
  elseif not limit.new then
    call('ZREM', prefix .. 'room-keys:' .. room.name, id)
  end
  if was and was ~= cause then call('ZREM', prefix .. 'room-held:' .. room.name .. ':' .. was, id) end
  if cause then call('ZADD', prefix .. 'room-held:' .. room.name .. ':' .. cause, int(held), id) end
  limit.held_under = cause
  if since and not room.pace then
    room.pace = {0, 0, 0}
  elseif not since and room.pace and call('EXISTS', prefix .. 'parked:' .. room.name) == 0 then
    room.pace = nil
  else
    return false
  end
  return true
end

-- A job has given its slot up. One with an `outcome` has run, and so counts towards the pace.
function KeyIndex.note_end(limit, room, started, outcome)
  if limit.cause == 'concurrency' then limit.held = math.min(limit.held or 0, now) end
  if not (outcome and (limit.waiting > 0 or room.pace)) then return end
  if limit.waiting > 0 then limit.pace = limit.pace or {0, 0, 0} end
  for _, pace in pairs({limit.waiting > 0 and limit.pace or nil, room.pace}) do
    local since, count = pace[1] > 0 and pace[1] or started, pace[2] + 1
    if count >= PACE_JOBS and now - since >= PACE_SPAN then
      since, count = now - math.floor((now - since) * math.floor(count / 2) / count), math.floor(count / 2)
    end
    pace[1], pace[2], pace[3] = since, count, now
  end
end
