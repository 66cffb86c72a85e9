-- Ends jobs, unless another worker has them by now, and takes the next by priority and then by age.
-- If the reply is lost, what was taken comes back when its lease or claim lapses.
-- Request: endings, wish, most, small (local/store.py). Result: stale (the ids that did not count), taken.
local function finish(ending)
  local job = Job.get(ending.id)
  if not job or job.token ~= ending.token then return false end
  call('ZREM', prefix .. 'publishing', job.id)
  if ENDED[ending.state] then
    Job.finish(job, ending.state, ending.value, ending.failure, true)
  elseif ending.state == 'lost' then
    Job.lose(job)
  else
    local retrying = ending.state == 'retrying'
    Gate.leave(job, retrying and 'retrying' or nil)
    if retrying then
      job.attempt, job.retried, job.losses = job.attempt + 1, (job.retried or 0) + 1, nil
      job.due, job.place, job.front = now + ending.delay, nil, nil
    end
    Job.proceed(job, false, ending.detail)
    if ending.state == 'unbegun' then
      call('ZADD', prefix .. 'outbox:' .. job.route, 'XX', Outbox.rank(job, job.order), job.id)
    end
  end
  return true
end

local function heads(wish)
  local routes, found = {}, {}
  for _, queue in ipairs(wish.queues) do routes[wish.broker .. '|' .. queue] = true end
  for _, route in ipairs(next(routes) and {} or call('SMEMBERS', prefix .. 'offering:' .. wish.broker)) do
    routes[route] = true
  end
  for route in pairs(routes) do
    local page = call('ZRANGE', prefix .. 'outbox:' .. route, 0, request.most - 1, 'WITHSCORES')
    for index = 1, #page, 2 do table.insert(found, {id = page[index], place = tonumber(page[index + 1]), route = route}) end
  end
  table.sort(found, function(a, b) return a.place < b.place end)
  return found
end

local function take(wish, taken)
  for index, head in ipairs(heads(wish)) do
    local job, outbox = Job.get(head.id), prefix .. 'outbox:' .. head.route
    local quick = job and wish.quick[job.task] and not (job.needs or job.owner or job.deadline or job.losses)
      and call('HSTRLEN', Job.key(job.id), 'payload') <= request.small
    if index > 1 and not (quick and index <= request.most) then return end
    call('ZREM', outbox, head.id)
    if call('EXISTS', outbox) == 0 then call('SREM', prefix .. 'offering:' .. wish.broker, head.route) end
    if not job then return end

    taken[index] = Outbox.describe(job, call('HGET', Job.key(job.id), 'payload'))
    taken[index].retried = job.retried
    if not job.needs and wish.unlimited[job.task] then
      taken[index].verdict = Job.start(job, wish.token)
    else
      job.token = wish.token
      Job.save(job)
      Outbox.claim(job)
    end
    if not quick then return end
  end
end

local stale, taken = {}, {}
for _, ending in ipairs(request.endings) do
  if not finish(ending) then table.insert(stale, ending.id) end
end
if request.wish then take(request.wish, taken) end
return {stale = stale, taken = taken}
