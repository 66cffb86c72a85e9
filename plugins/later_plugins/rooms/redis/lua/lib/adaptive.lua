-- Finds a limit that nobody states. rooms/engine/adaptive.py is the same, and explains it.
-- `rule` is the slowest of the limit's adaptive rules.
-- Include: jobs/common
local Pace = {}

local max, min = math.max, math.min

local function rounded(number)
  return tonumber(string.format('%.6g', number))
end

local function factor(pace, paced)
  local beyond = (paced - pace.hold) / pace.climb
  if beyond > 0 then return 1 + 0.1 * beyond + 0.55 * beyond * beyond end
  return 1 - PACE_MARGIN * (1 - math.sqrt(paced / pace.hold))
end

local function set_rate(pace, rule)
  pace.rate = rounded(min(pace.base * factor(pace, pace.paced), 1.25 * (rule.times / rule.period)))
end

-- The slower of two rules.
function Pace.slower(one, other)
  local rate, other_rate = one and one.times / one.period, other.times / other.period
  return one and (rate < other_rate or (rate == other_rate and one.period < other.period)) and one or other
end

function Pace.ready(pace, calls_ahead)
  local spaced = pace.time + math.ceil((pace.debt + calls_ahead * pace.unit) / pace.rate)
  return max(spaced - (pace.cut > 0 and PACE_SLACK or RAMP_SLACK), pace.first + pace.lag)
end

function Pace.learned(pace, rule)
  if pace.cut == 0 then return nil end
  local times = min(math.ceil(pace.rate * rule.period), rule.times)
  return {times = times > 10 * UNIT and times - times % UNIT or times, period = rule.period}
end

function Pace.charge(limit, rule, amount)
  local pace = limit.adapted or {
    debt = 0, first = 0, spent = 0, paced = 0, cut = 0, lag = 0, undone = 0,
    rate = rounded(RAMP_RATE * amount), unit = amount, time = now, since = now,
  }
  limit.adapted = pace
  local elapsed = max(now - pace.time, 0)
  local is_paced = pace.first == 0 or elapsed * pace.rate <= 1.5 * pace.debt
  if not is_paced and limit.waiting == 0 and elapsed > IDLE_GAP then pace.since, pace.spent = now, 0 end
  pace.debt, pace.time = max(pace.debt - math.floor(elapsed * pace.rate), 0) + amount, now
  pace.first, pace.spent = pace.first > 0 and pace.first or now, pace.spent + amount
  pace.unit = math.floor((7 * pace.unit + amount) / 8)
  pace.expires = now + (pace.cut > 0 and ADAPTED_MEMORY or RAMP_MEMORY)
  if pace.undone > 0 then
    pace.undone = pace.undone - 1
  elseif is_paced and pace.cut > 0 then
    pace.paced = pace.paced + amount
    set_rate(pace, rule)
  elseif is_paced then
    pace.rate = rounded(min(pace.rate + amount / RAMP_GROWTH, rule.times))
  end
end

function Pace.undo(pace, amount, started, number)
  if number <= pace.cut then return end
  pace.debt, pace.spent = max(pace.debt - amount, 0), max(pace.spent - amount, 0)
  pace.undone, pace.first = pace.undone + 1, pace.first == started and 0 or pace.first
end

local function end_run(pace, rule, wait)
  local high = rounded(min(pace.rate, rule.times / rule.period))
  local run = {
    began = pace.since, stopped = now, spent = pace.spent, high = high,
    share = 0.5, least = rounded(high / 64), refusals = 0, base = high, hold = 0, climb = 0,
  }
  local pause, before = max(FIRST_PAUSE, pace.unit / high), pace.last
  if before then
    run.share = pace.paced > pace.hold / 2 and 0.98 or rounded(max(before.share * before.share, 0.5))
    run.least = rounded(pace.base * (pace.spent > FEW_CALLS * pace.unit and 0.5 or run.share))
    run.base, run.hold, run.climb, run.climbed = pace.base, pace.hold, pace.climb, pace.paced > pace.hold
    if wait == 0 then pause = max(pause, (pace.since - before.stopped) / 4) end
  end
  if run.climbed then
    run.guess = rounded(pace.base * factor(pace, pace.hold + CLIMB_KEPT * (pace.paced - pace.hold)))
  end
  run.pause = min(math.ceil(pause), LONGEST_PAUSE)
  return run
end

local function measure(pace, rule, wait)
  local last, unit = pace.last, pace.unit
  local length, paused = max(pace.since - last.began, 1), pace.since - last.stopped
  local mean = max(last.spent, 0) / length
  local needless = min(paused, wait > 0 and wait % 1000 == 0 and 1000 or last.pause / 2)
  local most = last.spent / max(length - needless, 1) * (last.climbed and 1.75 or 1)
  local base = mean > 0 and max(mean, min(most, last.guess or last.high * last.share), last.least) or 0.7 * last.high
  base = rounded(max(min(base, last.high), min(unit / LONGEST_PAUSE, last.high)))

  local scale, overshoot = base / last.base, max(1 - mean / last.high, 0)
  local slower = min(10 * last.spent * overshoot * overshoot, last.climbed and 4 * last.climb or math.huge)
  local climb = max(SHORTEST_CLIMB * unit, 0.95 * scale * last.climb, slower)
  local has_risen = last.climbed and scale > RISEN
  local trust = has_risen and 0.33 or last.climbed and 4 or 1
  local enough = max(CALLS_PER_REFUSAL * last.refusals * unit, RUN_PER_PAUSE * paused * base)
  pace.base, pace.climb = base, math.ceil(climb)
  pace.hold = math.ceil(max(min(trust * scale * last.hold, enough), climb))
  pace.paced = has_risen and pace.hold or 0
  set_rate(pace, rule)
end

-- Until when to pause. `wait` is what the provider asked for, or zero.
function Pace.refuse(limit, rule, need, started, wait)
  local pace = limit.adapted
  if need.charge > pace.cut then
    local last = pace.last
    if last and started - pace.first <= pace.lag / 2 then
      last.spent = last.spent + pace.spent
      last.pause = min(math.ceil(last.pause * (last.pause < LONGEST_LAG and 2 or 1.5)), LONGEST_PAUSE)
    else
      pace.last = end_run(pace, rule, wait)
    end
    pace.cut, pace.since, pace.lag = limit.charges, now + pace.last.pause, min(now - started, LONGEST_LAG)
    pace.first, pace.spent, pace.paced, pace.debt, pace.time = 0, 0, 0, 0, now
  end
  pace.last.spent, pace.last.refusals = pace.last.spent - need.cost, pace.last.refusals + 1
  if pace.first == 0 then
    pace.since = max(pace.since, now + wait)
    measure(pace, rule, wait)
  end
  pace.expires = max(pace.since, now) + ADAPTED_MEMORY
  return max(pace.since, now + wait)
end
