-- The way out to the broker.
--   outbox:<broker>  sorted set: jobs to publish, in order
--   outbox:<route>   sorted set: jobs for workers to take, by priority and then in order
--   offering:<broker> set: the routes that have such jobs
--   publishing       sorted set: jobs that someone took to publish, by when they go back unless confirmed
--   sent:<route>     sorted set: published jobs that have not started, by when they were last heard of
--   route:<route>    sorted set: the workers of a queue, by when their presence lapses
-- A request with `claim` (a broker) takes what the step itself enqueues there, to publish at once.
local Outbox = {HERE = 'here|'}
lazily(Outbox, function()

local MOST_CLAIMED, LONGEST_BACKOFF, RANK = 500, 3600000, 1e13
local claimed, rung = {}, false

local function ring_pumps()
  if not rung then ring('pump') end
  rung = true
end

function Outbox.describe(job, payload)
  return {
    id = job.id, attempt = job.attempt, shape = job.shape, task = job.task, route = job.route, state = job.state,
    permitted = job.permit, retrying = job.retrying and not job.resend, rerun = job.rerun, adopted = job.adopted,
    published = job.published, payload = payload,
  }
end

-- Starts the watch on a job that is in the broker or in a worker's hands. Each further copy waits twice as long.
function Outbox.watch(job)
  local backoff = math.min(request.lease * (2 ^ math.min(job.copies or 0, 20) - 1), LONGEST_BACKOFF)
  call('ZADD', prefix .. 'sent:' .. job.route, int(now + backoff), job.id)
  job.published = now
  Job.save(job)
end

function Outbox.wants(job)
  return job and (job.notice or (job.state == 'queued' and not job.retrying))
end

function Outbox.claim(job)
  call('ZADD', prefix .. 'publishing', int(now + request.lease), job.id)
  if job.state == 'queued' then Outbox.watch(job) end
  table.insert(claimed, job)
end

function Outbox.rank(job, number)
  return int(number - (job.priority or 0) * RANK)
end

-- Lines a job up for workers to take. They sleep only on empty queues, so only the first needs a ring.
local function offer(job, broker)
  call('ZREM', prefix .. 'sent:' .. job.route, job.id)
  call('ZADD', prefix .. 'outbox:' .. job.route, 'NX', Outbox.rank(job, next_number()), job.id)
  if call('SADD', prefix .. 'offering:' .. broker, job.route) == 1 then ring('ready') end
end

function Outbox.add(job)
  local broker = Job.broker(job)
  if Job.pulled(job) then return offer(job, broker) end
  if job.route == Outbox.HERE then return ring_pumps() end  -- its caller waits in place, listening as a pump does
  if request.claim == broker and not request.pump and #claimed < MOST_CLAIMED then return Outbox.claim(job) end
  call('ZREM', prefix .. 'sent:' .. job.route, job.id)
  call('ZADD', prefix .. 'outbox:' .. broker, next_number(), job.id)
  if request.claim ~= broker or not request.pump then ring_pumps() end
end

-- A pump that runs alone stands in for the workers of every queue of its broker.
function Outbox.workers(route)
  local any = string.match(route, '^[^|]*') .. '|'
  return call('ZCOUNT', prefix .. 'route:' .. route, '(' .. int(now), '+inf')
    + call('ZCOUNT', prefix .. 'route:' .. any, '(' .. int(now), '+inf')
end

-- The reply of a step that may have claimed jobs. `drafted` has the ids of those whose payloads the caller has.
function Outbox.reply(result, drafted)
  local outgoing = {}
  for _, job in ipairs(claimed) do
    if Outbox.wants(job) then
      local payload = not (drafted and drafted[job.id]) and (call('HGET', Job.key(job.id), 'payload') or '') or nil
      table.insert(outgoing, Outbox.describe(job, payload))
    end
  end
  return {result = result, outgoing = outgoing, store = #outgoing > 0 and call('HGET', meta, 'id') or nil}
end

end)
