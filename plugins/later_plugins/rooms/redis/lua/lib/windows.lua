-- The kinds of window. Each says how much is `used` and when an amount of it `frees`.
-- Fixed windows and buckets keep a meter, which is `charge`d and `refund`ed beside the log.
-- Include: log
local Windows = {sliding = {}}

function Windows.sliding.used(limit, rule)
  return Spent.used(limit, rule.period)
end

function Windows.sliding.frees(limit, rule, amount)
  return Spent.frees(limit, rule.period, amount)
end

Windows.fixed = {}

function Windows.fixed.name(rule)
  return 'fixed:' .. int(rule.period)
end

function Windows.fixed.meter(limit, rule, meter)
  meter = meter or {used = Spent.used(limit, rule.period), opened = limit.newest}
  if meter.opened and now >= meter.opened + rule.period then return {used = 0} end
  return meter
end

function Windows.fixed.used(_, rule)
  return rule.meter.used
end

function Windows.fixed.frees(_, rule)
  return rule.meter.opened + rule.period
end

function Windows.fixed.charge(_, meter, amount)
  meter.opened, meter.used = meter.opened or now, meter.used + amount
end

function Windows.fixed.refund(meter, amount, started)
  if meter.opened and meter.opened <= started then meter.used = math.max(meter.used - amount, 0) end
end

-- A fixed window that `ends` at a rule's next reset. Until a worker has said when that is, it stays open.
Windows.calendar = {used = Windows.fixed.used, refund = Windows.fixed.refund}

function Windows.calendar.name(rule)
  return 'calendar:' .. rule.resets
end

function Windows.calendar.meter(limit, rule, meter)
  local began, ends
  for _, time in ipairs(rule.boundaries or {}) do
    if time <= now then began = time else ends = ends or time end
  end
  if not meter then
    meter = {used = Spent.used(limit, now - (began or 0) + 1), opened = began or now}
  elseif meter.opened < (began or 0) or (meter.ends or NEVER) <= now then
    meter = {used = 0, opened = now}
  end
  meter.ends = ends or meter.ends
  return meter
end

function Windows.calendar.frees(_, rule)
  return rule.meter.ends or now + UNKNOWN_RESET
end

function Windows.calendar.charge(limit, meter, amount)
  meter.used, limit.keep = meter.used + amount, math.max(limit.keep or 0, meter.ends or 0)
end

Windows.bucket = {}

function Windows.bucket.name(rule)
  return 'bucket:' .. int(rule.period) .. ':' .. int(rule.times)
end

-- `used` is how far the bucket is below full. A new bucket starts from an older one, or else from the log.
function Windows.bucket.meter(limit, rule, meter)
  if not meter then
    local used
    for _, other in pairs(limit.meters) do
      if other.rate then used = math.max(used or 0, other.used - (now - other.time) * other.rate) end
    end
    used = math.min(used or Spent.used(limit, rule.period), rule.capacity)
    meter = {used = used, time = now, rate = rule.times / rule.period, lows = {{limit.charges + 1, 0}}}
  end
  meter.used = math.max(meter.used - math.max(now - meter.time, 0) * meter.rate, 0)
  meter.time = math.max(meter.time, now)
  return meter
end

function Windows.bucket.used(_, rule)
  return math.ceil(rule.meter.used - AMOUNT_TOLERANCE)
end

function Windows.bucket.frees(limit, rule, amount)
  local exact = amount - (Windows.bucket.used(limit, rule) - rule.meter.used)
  return now + math.max(math.ceil(exact / rule.meter.rate - TIME_TOLERANCE), 1)
end

-- What overflowed a full bucket is gone, so a refund is at most the lowest that `used` has been since its charge.
-- `lows` is a rising list of {charge number, used just before it}, from which that is read.
function Windows.bucket.charge(limit, meter, amount)
  local lows = meter.lows
  while #lows > 0 and lows[#lows][2] >= meter.used do table.remove(lows) end
  table.insert(lows, {limit.charges, meter.used})
  if #lows > MOST_LOWS then lows[1][1] = table.remove(lows, 2)[1] end
  meter.used = meter.used + amount
  limit.keep = math.max(limit.keep or 0, now + math.ceil(meter.used / meter.rate))
end

function Windows.bucket.refund(meter, amount, _, number)
  amount = math.min(amount, meter.used)
  for _, low in ipairs(meter.lows) do
    if low[1] > number then amount = math.min(amount, low[2]) end
  end
  local lowest = math.huge
  for index = #meter.lows, 1, -1 do
    local low = meter.lows[index]
    lowest = math.min(lowest, low[1] > number and low[2] - amount or low[2])
    low[2] = lowest
  end
  meter.used = meter.used - amount
end
