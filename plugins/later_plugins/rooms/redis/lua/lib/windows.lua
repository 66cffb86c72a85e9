-- The kinds of window. `Window` says how much of one is `used`, and when an amount of it `frees`.
-- A sliding window is the log itself. The others keep a meter, which is `charge`d and `refund`ed beside the log.
-- Include: log
local Window, Fixed, Calendar, Bucket = {}, {}, {}, {}

function Fixed.meter(limit, rule, meter)
  meter = meter or {used = Spent.used(limit, rule.period), opened = limit.newest}
  if meter.opened and now >= meter.opened + rule.period then return {used = 0} end
  return meter
end

function Fixed.charge(meter, amount)
  meter.opened, meter.used = meter.opened or now, meter.used + amount
end

function Fixed.refund(meter, amount, started)
  if meter.opened and meter.opened <= started then meter.used = math.max(meter.used - amount, 0) end
end

-- A fixed window that `ends` at a rule's next reset. Until a worker has said when that is, it stays open.
function Calendar.meter(limit, rule, meter)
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

function Calendar.charge(limit, meter, amount)
  meter.used, limit.keep = meter.used + amount, math.max(limit.keep or 0, meter.ends or 0)
end

-- `used` is how far the bucket is below full. A new bucket starts from an older one, or else from the log.
function Bucket.meter(limit, rule, meter)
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

function Bucket.used(rule)
  return math.ceil(rule.meter.used - AMOUNT_TOLERANCE)
end

function Bucket.frees(rule, amount)
  local exact = amount - (Bucket.used(rule) - rule.meter.used)
  return now + math.max(math.ceil(exact / rule.meter.rate - TIME_TOLERANCE), 1)
end

-- What overflowed a full bucket is gone, so a refund is at most the lowest that `used` has been since its charge.
-- `lows` is a rising list of {charge number, used just before it}, from which that is read.
function Bucket.charge(limit, meter, amount)
  local lows = meter.lows
  while #lows > 0 and lows[#lows][2] >= meter.used do table.remove(lows) end
  table.insert(lows, {limit.charges, meter.used})
  if #lows > MOST_LOWS then lows[1][1] = table.remove(lows, 2)[1] end
  meter.used = meter.used + amount
  limit.keep = math.max(limit.keep or 0, now + math.ceil(meter.used / meter.rate))
end

function Bucket.refund(meter, amount, number)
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

-- Gives a rule whose window is not sliding its meter, and adds that to `meters`, where rules that are alike share it.
function Window.open(limit, rule, meters)
  local kind = rule.window
  local name = kind .. ':' .. (kind == 'calendar' and rule.resets or int(rule.period))
  if kind == 'bucket' then name = name .. ':' .. int(rule.times) end
  local kept = limit.meters[name]
  meters[name] = meters[name] or kind == 'bucket' and Bucket.meter(limit, rule, kept)
    or kind == 'fixed' and Fixed.meter(limit, rule, kept) or Calendar.meter(limit, rule, kept)
  rule.meter = meters[name]
end

function Window.used(limit, rule)
  if rule.window == 'sliding' then return Spent.used(limit, rule.period) end
  return rule.window == 'bucket' and Bucket.used(rule) or rule.meter.used
end

function Window.frees(limit, rule, amount)
  if rule.window == 'sliding' then return Spent.frees(limit, rule.period, amount) end
  if rule.window == 'bucket' then return Bucket.frees(rule, amount) end
  if rule.window == 'fixed' then return rule.meter.opened + rule.period end
  return rule.meter.ends or now + UNKNOWN_RESET
end

function Window.charge(limit, name, meter, amount)
  local kind = string.match(name, '^%a+')
  if kind == 'bucket' then return Bucket.charge(limit, meter, amount) end
  if kind == 'fixed' then return Fixed.charge(meter, amount) end
  Calendar.charge(limit, meter, amount)
end

function Window.refund(name, meter, amount, started, number)
  if string.match(name, '^%a+') == 'bucket' then return Bucket.refund(meter, amount, number) end
  Fixed.refund(meter, amount, started)
end
