-- One page of the jobs that pass a filter.
-- Request: index, cursor, order, and any of states, queue, tag, task and floor, the least {time, number} of interest.
-- Reply: the cursor, and {time, number, id} of each.
-- Include: readable
-- Full Redis: reads
local floor = request.floor or {0, 0}

local function holds(list, wanted)
  for _, item in ipairs(list or {}) do
    if item == wanted then return true end
  end
end

local function passes(job)
  return (not request.states or holds(request.states, job.state))
    and (not request.queue or string.match(job.route, '|(.*)$') == request.queue)
    and (not request.tag or holds(job.tags, request.tag))
    and (not request.task or string.sub('.' .. job.task, -#request.task - 1) == '.' .. request.task)
end

-- Decoding a record costs as much as fetching it, so these two rule out what they can from its text.
local function lacks_state(record)
  for _, state in ipairs(request.states or {}) do
    if string.find(record, state, 1, true) then return false end
  end
  return request.states ~= nil
end

local function below_floor(record, time)
  if time ~= floor[1] then return time < floor[1] end
  local _, at = string.find(record, '"order":', 1, true)
  if not at or string.find(record, '"order":', at, true) then return false end  -- an inner table has one too
  return (tonumber(string.match(record, '^ ?(%d+)[,}]', at + 1)) or floor[2]) < floor[2]
end

local page, found = call('ZSCAN', prefix .. request.index, request.cursor, 'COUNT', 1000), {}
for at = 1, #page[2], 2 do
  local id = page[2][at]
  local kept = request.index == 'jobs:timers' or tonumber(page[2][at + 1]) > now
  local stored = kept and redis.pcall('HMGET', prefix .. 'job:' .. id, 'record', 'history')
  if stored and stored[1] and not lacks_state(stored[1]) then
    local time = request.order == 'changed' and tonumber(string.match('\n' .. stored[2], '.*\n%[(%d+)')) or 0
    local job = not below_floor(stored[1], time) and readable(stored[1], 'route')
    if job and passes(job) then table.insert(found, {time, job.order, id}) end
  end
end
return {tostring(page[1]), found}
