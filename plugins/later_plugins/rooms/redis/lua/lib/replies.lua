-- What a reply says of the provider's quota. rooms/engine/replies.py is the same, and gives the reasons.
-- Include: due
local QuotaUpdate = {}

local function keep_plan(limit, plan)
  local old = limit.plan
  limit.plan, plan.expires = plan, now + plan.period + PLAN_MEMORY
  Room.forget_rules()
  if old and (plan.size > old.size or plan.period < old.period) then Limit.wake_lines(limit) end
end

-- The {time, amount} of the other calls' starts, and their sum.
local function other_starts(limit, reply)
  local own, found, sum, started = reply.own, {}, 0, reply.started
  local begins = reply.log_begins
  Spent.walk(limit, math.max(started - TRAVEL, begins), function(time, amount)
    if time >= started then amount, own = amount - (started > begins and math.min(own, amount) or 0), 0 end
    found[#found + 1], sum = {time, amount}, sum + amount
  end)
  if started > begins then return found, sum end
  local unseen = math.max((limit.charges - reply.charge) * reply.cost - sum, 0)
  if reply.has_log then unseen = math.min(unseen, math.ceil((begins - started + 1) / limit.span * limit.total)) end
  table.insert(found, 1, {begins, unseen})
  return found, sum + unseen
end

local function strictest(counts, charges)
  for index, seen in ipairs(counts) do seen.order = index end
  table.sort(counts, function(a, b)
    if a.expires ~= b.expires then return a.expires > b.expires end
    if a.remaining ~= b.remaining then return a.remaining < b.remaining end
    return a.order < b.order
  end)
  local kept = {}
  for _, seen in ipairs(counts) do
    local last = kept[#kept]
    seen.order = nil
    if not last or (seen.remaining < last.remaining and #kept < MOST_OBSERVED) then
      table.insert(kept, seen)
    else
      local remaining = math.min(last.remaining, seen.remaining)
      local highest = math.min(last.remaining + last.doubt, seen.remaining + seen.doubt)
      if remaining < last.remaining then last.charges = charges end
      last.said, last.cost = math.min(last.said, seen.said), math.max(last.cost, seen.cost)
      last.remaining, last.doubt = remaining, highest - remaining
    end
  end
  return kept
end

local function count(limit, reply, said, reset)
  local doubt = select(2, other_starts(limit, reply))
  local new = {
    remaining = said - doubt, expires = now + reset, charges = limit.charges,
    said = said, doubt = doubt, cost = reply.cost,
  }
  table.insert(limit.observed, new)
  local counts, least, dearest = {}, math.huge, 0
  for _, seen in ipairs(limit.observed) do
    if seen.expires > now then
      seen.said, seen.doubt, seen.cost = seen.said or seen.remaining, seen.doubt or 0, seen.cost or 0
      counts[#counts + 1], least, dearest = seen, math.min(least, seen.said), math.max(dearest, seen.cost)
    end
  end
  local certain = least - math.max(limit.running - (limit.answered or 0), limit.charges - limit.replied) * dearest
  for _, seen in ipairs(counts) do
    local back = math.min(certain - seen.remaining, seen.doubt)
    if back > 0 then
      seen.remaining, seen.doubt = seen.remaining + back, seen.doubt - back
      if seen ~= new then Limit.wake_lines(limit) end
    end
  end
  limit.observed = strictest(counts, limit.charges)
end

-- The level now of a bucket that had `level` at `since`, with those of `starts` that are later than `after`.
local function replay(plan, level, since, starts, after)
  for _, start in ipairs(starts) do
    if start[1] > after then
      level, since = Plan.refilled(plan, level, start[1] - since) - start[2], math.max(start[1], since)
    end
  end
  return Plan.refilled(plan, level, now - since)
end

local function follow_bucket(limit, reply, said)
  local size, known = said.size, limit.plan and limit.plan.level and limit.plan
  local remaining, old = math.min(said.remaining, size), known and known.size == size and known
  if known and not old and not reply.is_newest then return end
  local plan = {size = size, period = reply.period or USUAL_REFILL, foreign = 0, basis = 0}
  if old then plan.period, plan.basis = old.period, old.basis end
  local lacking = size - remaining
  if (said.period or 0) > 0 then
    plan.period = said.period
  elseif (said.reset or 0) > 0 and lacking > 0 and lacking >= math.min(plan.basis, size / 2) then
    plan.period, plan.basis = math.min(math.ceil(size / lacking * said.reset), LONGEST_REFILL), lacking
  end

  local others = other_starts(limit, reply)
  local since, counted = reply.started, remaining
  if since <= reply.log_begins then
    local unseen = table.remove(others, 1)
    since, counted = unseen[1], Plan.refilled(plan, remaining - unseen[2], unseen[1] - since)
  end
  local most = replay(plan, counted, since, others, since + TRAVEL)
  local least = math.min(replay(plan, counted, since, others, 0), remaining)
  local before
  if old then
    before = Plan.level(old)
  else
    local starts = {}
    Spent.walk(limit, 0, function(time, amount) starts[#starts + 1] = {time, amount} end)
    before = replay(plan, size, 0, starts, 0)
  end
  local missing = before - most >= (said.rounding or UNIT) and before - most or 0
  if old then
    local kept = FOREIGN_MEMORY / (FOREIGN_MEMORY + math.max(now - old.heard, 0))
    plan.foreign = math.min(math.floor(old.foreign * kept) + missing, size)
  end
  plan.level = reply.is_newest and math.max(before - missing, least) or before - missing
  plan.time, plan.heard = now, now
  keep_plan(limit, plan)
  if plan.level > before or (old and plan.foreign < old.foreign) then Limit.wake_lines(limit) end
end

-- It answers the call that `started` with the charge in `need`. With no such time, its count is new.
function QuotaUpdate.apply(limit, need, started, said)
  local reply = {
    started = started or now, cost = need.cost, charge = started and need.charge or limit.charges,
    own = started and not need.settled and need.cost or 0,
  }
  for _, rule in ipairs(Limit.open(limit)) do
    reply.has_log = reply.has_log or rule.times
    if rule.times and not (rule.reported or rule.resets) then
      reply.period = math.max(reply.period or 0, rule.period)
    end
  end
  reply.log_begins = reply.has_log and now - limit.span or now
  reply.is_newest, limit.replied = reply.charge >= (limit.replied or 0), math.max(limit.replied or 0, reply.charge)
  local has_size = (said.size or 0) > 0
  if said.refills and has_size and said.remaining then
    follow_bucket(limit, reply, said)
  else
    local period = (said.period or 0) > 0 and said.period or reply.period
    if has_size and reply.is_newest and period then keep_plan(limit, {size = said.size, period = period}) end
    if said.remaining and said.reset then count(limit, reply, said.remaining, said.reset) end
  end
  Limit.save(limit)
end
