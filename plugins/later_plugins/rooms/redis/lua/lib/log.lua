-- A limit's recent starts. Every kind of window keeps them, so that a new definition knows what the old one spent.
--   spent:<limit>  sorted set of `<time>:<amount>`
-- Past EXACT_ENTRIES, starts within a thousandth of the period share the later time, which bounds the log's size.
-- Include: records
local Spent = {}

local function log_key(limit)
  return prefix .. 'spent:' .. limit.id
end

local function parse_entry(entry)
  local time, amount = string.match(entry, '^(%d+):(%d+)$')
  return tonumber(time), tonumber(amount)
end

local function write_entry(limit, time, amount)
  time = int(time)
  call('ZADD', log_key(limit), time, time .. ':' .. int(amount))
end

-- Calls `visit(time, amount)` on entries later than `since`, oldest first, until it returns something.
local function walk(limit, since, visit)
  local size = 4
  while true do
    local page = call('ZRANGEBYSCORE', log_key(limit), '(' .. int(since), '+inf', 'LIMIT', '0', size)
    for _, entry in ipairs(page) do
      local time, amount = parse_entry(entry)
      local answer = visit(time, amount)
      if answer then return answer end
      since = time
    end
    if #page < size then return nil end
    size = size * 4
  end
end

Spent.walk = walk

-- Makes the limit's summary from the log, when one of the two has been lost.
local function recount(limit)
  local before = limit.entries
  limit.total, limit.entries, limit.oldest = 0, 0, nil
  walk(limit, 0, function(time, amount)
    limit.total, limit.entries = limit.total + amount, limit.entries + 1
    limit.oldest, limit.newest = limit.oldest or time, time
  end)
  if limit.entries == before or request.read_only then return end
  note_damage()
  Limit.save(limit)
end

function Spent.trim(limit, span)
  if limit.new and not limit.span then recount(limit) end
  limit.span = span
  if limit.entries == 0 or limit.oldest > now - span then return end
  limit.oldest = walk(limit, 0, function(time, amount)
    if time > now - span then return time end
    limit.total, limit.entries = limit.total - amount, limit.entries - 1
  end)
  if request.read_only then return end
  call('ZREMRANGEBYSCORE', log_key(limit), '-inf', int(now - span))
  if not limit.oldest and limit.entries ~= 0 then recount(limit) end
  Limit.save(limit)
end

function Spent.used(limit, period)
  if period >= limit.span then return limit.total end
  local used = 0
  walk(limit, now - period, function(_, amount) used = used + amount end)
  return used
end

-- When `amount` of what is in the window will have left it. If the log is lost, that is when all of it has.
function Spent.frees(limit, period, amount)
  return walk(limit, now - period, function(time, spent)
    amount = amount - spent
    return amount <= 0 and time + period
  end) or math.max(limit.newest or now, now - period + 1) + period
end

function Spent.add(limit, amount, shortest)
  local time, slice = math.max(now, limit.newest or 0), math.ceil(shortest / LOG_SLICES)
  limit.total = limit.total + amount
  local shared = limit.entries >= EXACT_ENTRIES and math.floor(limit.newest / slice) == math.floor(time / slice)
  local last = (shared or (limit.entries > 0 and limit.newest == time)) and call('ZPOPMAX', log_key(limit))[1]
  if last then
    amount = amount + select(2, parse_entry(last))
  else
    limit.entries = limit.entries + 1
  end
  write_entry(limit, time, amount)
  limit.newest, limit.oldest = time, limit.entries == 1 and time or limit.oldest
  limit.keep = math.max(limit.keep or 0, time + limit.span)
end

-- A start that has left the log has nothing to give back.
function Spent.refund(limit, started, amount)
  if started <= now - limit.span then return end
  local entry = call('ZRANGEBYSCORE', log_key(limit), int(started), '+inf', 'LIMIT', 0, 1)[1]
  if not entry then return end
  local time, spent = parse_entry(entry)
  amount = math.min(amount, spent)
  call('ZREM', log_key(limit), entry)
  write_entry(limit, time, spent - amount)
  limit.total = limit.total - amount
end
