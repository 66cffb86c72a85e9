-- What one limit allows: the cost started in a window is at most `times`.
-- Include: jobs/alerts, windows, gathering
local opened = {}  -- time stands still in a step, so a limit is opened again only under new rules

-- The limit's rules, with its log and its meters brought up to now.
function Limit.open(limit)
  local rules = Limit.rules(limit)
  if opened[rules] then return rules end
  opened[rules] = true
  local span, meters = 0, {}
  for _, rule in ipairs(rules) do span = math.max(span, rule.times and rule.period or 0) end
  if span == 0 then return rules end
  Spent.trim(limit, span)
  for _, rule in ipairs(rules) do
    if rule.times and rule.window ~= 'sliding' then Window.open(limit, rule, meters) end
  end
  limit.meters = meters
  return rules
end

function Limit.paused_until(limit)
  local room = Room.get(limit.room)
  return math.max(limit.paused or 0, limit.refused or 0, room.paused or 0, room.refused or 0)
end

-- When a window will have room for `amount`. NEVER, if that is more than it holds.
function Limit.room_for(limit, rule, amount)
  local used = Window.used(limit, rule)
  local excess = used + (rule.reported and math.min(amount, rule.capacity) or amount) - rule.capacity
  if excess <= 0 then return now end
  return excess > used and NEVER or Window.frees(limit, rule, excess)
end

-- When a job may have `amount` and `slots`, both counted with whatever is set aside for others. Also the cause of the
-- wait: the first that applies of a pause, a refusal and the breaker, or else the longest.
function Limit.ready(limit, job, amount, slots)
  local rules, ready, cause, breaker = Limit.open(limit), now, nil, 0
  if #rules == 0 then return now end
  local paced = rules.adaptive and limit.adapted and Pace.ready(limit.adapted, slots > 1 and 1 or 0)
  if paced and paced > ready then ready, cause = paced, 'limit' end
  for _, rule in ipairs(rules) do
    local time = rule.times and Limit.room_for(limit, rule, amount) or now
    if time > ready then ready, cause = time, rule.reported and 'provider' or 'limit' end
    if rule.concurrency and limit.running + slots > rule.concurrency then
      ready, cause = NEVER, 'concurrency'
    end
    time = rule.size and Gathering.ready(limit, rule, job) or now
    if time > ready then ready, cause = time, 'gathering' end
    if rule.failures and limit.open then
      breaker = limit.probe and limit.probe ~= job.id and NEVER or limit.open
    end
  end
  for _, seen in ipairs(limit.observed) do
    if amount > seen.remaining and seen.expires > ready then ready, cause = seen.expires, 'provider' end
  end
  local refilled = limit.plan and limit.plan.level and Plan.holds(limit.plan, amount)
  if refilled and refilled > ready then ready, cause = refilled, 'provider' end
  local paused = Limit.paused_until(limit)
  if paused > now then
    cause = math.max(limit.paused or 0, Room.get(limit.room).paused or 0) > now and 'paused' or 'retry_after'
  elseif breaker > now then
    cause = 'breaker'
  end
  return math.max(ready, paused, breaker), cause
end

-- The whole capacity, if `cost` is more than that.
function Limit.too_small(limit, cost)
  for _, rule in ipairs(Limit.rules(limit)) do
    if rule.times and cost > rule.capacity and not rule.reported then return rule.capacity end
  end
end

function Limit.charge(limit, amount)
  local rules, shortest = Limit.open(limit), NEVER
  for _, rule in ipairs(rules) do
    shortest = math.min(shortest, rule.times and rule.period or NEVER)
  end
  limit.charges, limit.since = limit.charges + 1, limit.since or now
  if shortest < NEVER then
    Spent.add(limit, amount, shortest)
    for name, meter in pairs(limit.meters) do Window.charge(limit, name, meter, amount) end
  end
  for _, seen in ipairs(limit.observed) do seen.remaining = seen.remaining - amount end
  if limit.plan and limit.plan.level then Plan.take(limit.plan, amount) end
  if rules.adaptive and amount > 0 then Pace.charge(limit, rules.adaptive, amount) end
  Limit.save(limit)
  return limit.charges
end

function Limit.refund(limit, amount, started, number)
  Limit.open(limit)
  if started < (limit.since or NEVER) then return end
  for _, seen in ipairs(limit.observed) do
    if seen.charges < number then seen.remaining = seen.remaining + amount end  -- only what was taken from it
  end
  if limit.span then Spent.refund(limit, started, amount) end
  for name, meter in pairs(limit.meters) do Window.refund(name, meter, amount, started, number) end
  Limit.save(limit)
end

-- The `times` and `period` of the provider's `plan` and of the `learned` limit, where there is one.
function Limit.learned(limit)
  local plan, rule = limit.plan, Limit.rules(limit).adaptive
  local available = plan and plan.level and math.max(Plan.level(plan), 0)
  return {
    plan = plan and {times = plan.size, period = plan.period, available = available},
    learned = rule and limit.adapted and Pace.learned(limit.adapted, rule),
  }
end

-- The provider has refused a call with these charges: each is a `need`, and when it `started` if that is known.
-- If `time` is a guess, adaptive limits know better.
function Limit.refuse(charges, time, guessed)
  local adapts
  for _, one in ipairs(charges) do
    one.limit = Limit.get(one.need.limit)
    one.rule = one.limit.adapted and one.started and Limit.rules(one.limit).adaptive
    adapts = adapts or one.rule
  end
  for _, one in ipairs(charges) do
    local limit, ends = one.limit, not (guessed and adapts) and time
    if one.rule then ends = Pace.refuse(limit, one.rule, one.need, one.started, guessed and 0 or time - now) end
    if ends then
      Alerts.pause(limit.id, limit.refused, ends)
      limit.refused = math.max(limit.refused or 0, ends)
      Limit.save(limit)
    end
  end
end

-- While the breaker is open, only the job sent through as its probe can close it. The strictest definition holds.
function Limit.judge(limit, job, outcome)
  if limit.open and limit.probe ~= job.id then return end
  local failures, was_open = (limit.failures or 0) + 1, limit.open
  for _, rule in ipairs(Limit.rules(limit)) do
    if rule.failures and outcome == 'succeeded' then
      limit.failures, limit.open = nil, nil
    elseif rule.failures and (outcome == 'failed' or outcome == 'retrying') then
      limit.failures, limit.remember = failures, math.max(limit.remember or 0, now + rule.cooldown + BREAKER_MEMORY)
      if was_open or failures >= rule.failures then limit.open = math.max(limit.open or 0, now + rule.cooldown) end
    end
  end
  if (not limit.open) ~= (not was_open) then
    local facts = {limit = limit.id, until_time = limit.open}
    Alerts.raise(was_open and 'breaker_closed' or 'breaker_opened', facts, job.route ~= HERE_ROUTE and job)
  end
end
