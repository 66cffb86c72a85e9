-- One page of the jobs that pass a filter.
-- Request: index, cursor, order, and any of states, queue, tag, task. Reply: the cursor, and {time, number, id} of each.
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

local page, found = call('ZSCAN', prefix .. request.index, request.cursor, 'COUNT', 1000), {}
for at = 1, #page[2], 2 do
  local id = page[2][at]
  local kept = request.index == 'timers' or tonumber(page[2][at + 1]) > now
  local stored = kept and call('HMGET', prefix .. 'job:' .. id, 'record', 'history')
  local job = stored and stored[1] and cjson.decode(stored[1])
  if job and passes(job) then
    local time = request.order == 'changed' and tonumber(string.match('\n' .. stored[2], '.*\n%[(%d+)')) or 0
    table.insert(found, {time, job.order, id})
  end
end
return {tostring(page[1]), found}
