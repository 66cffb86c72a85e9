-- What a key's provider allows it, as far as replies have told. See rooms/engine/plans.py.
-- Include: jobs/common
local Plan = {}

-- Changes a limit's rules to fit.
function Plan.apply(plan, rules)
  local size, period, fits = plan.size, plan.period, not plan.level
  for _, rule in ipairs(rules) do
    if rule.times and period > rule.period * LONGEST_PLAN then fits = false end
    if plan.level and rule.follows and size <= rule.times and size / period <= 1.1 * rule.times / rule.period then
      rule.window = 'bucket'
    end
  end
  if not fits then return end
  table.insert(rules, {window = 'sliding', times = size, period = period, capacity = size, reported = true})
end

function Plan.refilled(plan, level, elapsed)
  return math.min(level + math.floor(math.max(elapsed, 0) / plan.period * plan.size), plan.size)
end

function Plan.level(plan)
  return Plan.refilled(plan, plan.level, now - plan.time)
end

function Plan.take(plan, amount)
  plan.level, plan.time = math.min(Plan.level(plan) - amount, plan.size), now
end

-- When the bucket holds `amount` and its reserve, or is full.
function Plan.holds(plan, amount)
  local size, period = plan.size, plan.period
  local reserve = math.min(math.min(TRAVEL / period, 0.1) * size + plan.foreign, size / 2)
  local lacking = math.min(amount + reserve, size) - plan.level
  return lacking > 0 and plan.time + math.ceil(lacking / size * period) or 0
end
