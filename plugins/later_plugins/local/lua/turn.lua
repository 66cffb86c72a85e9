-- Ends one job, unless another worker has it by now, and takes the next by priority and then by age.
-- If the reply is lost, what was taken comes back when its lease or claim lapses.
-- Request: ending, wish (local/store.py). Result: counted, taken.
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
  end
  return true
end

local function take(wish)
  local offering, routes = prefix .. 'offering:' .. wish.broker, {}
  for index, queue in ipairs(wish.queues) do routes[index] = wish.broker .. '|' .. queue end
  if #routes == 0 then routes = call('SMEMBERS', offering) end
  local best, best_rank, outbox, route
  for _, candidate in ipairs(routes) do
    local id, rank = first(prefix .. 'outbox:' .. candidate)
    if id and (not best or rank < best_rank) then
      best, best_rank, outbox, route = id, rank, prefix .. 'outbox:' .. candidate, candidate
    end
  end
  if not best then return nil end
  call('ZREM', outbox, best)
  if call('EXISTS', outbox) == 0 then call('SREM', offering, route) end
  local job = Job.get(best)
  if not job then return nil end

  local taken = Outbox.describe(job, call('HGET', Job.key(best), 'payload'))
  taken.retried = job.retried
  if not job.needs and wish.unlimited[job.task] then
    taken.verdict = Job.start(job, wish.token)
  else
    job.token = wish.token
    Job.save(job)
    Outbox.claim(job)
  end
  return taken
end

local counted = request.ending and finish(request.ending) or false
return {counted = counted, taken = request.wish and take(request.wish)}
