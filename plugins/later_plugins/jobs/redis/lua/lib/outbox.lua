-- The ways out of the store for a job with no room. jobs/engine/outbox.py is the same.
--   unpublished:<broker>  sorted set: jobs for a pump to publish, in order
--   published:<route>     sorted set: jobs in the broker, by priority and then by when they were last heard of
--   offered:<route>       sorted set: jobs for workers to take from the store, by priority and then in order
--   progress:<route>      hash: priority -> when the latest job to come out of the broker was published, and came out
--   routes                set: the routes that may have any of these, or parked jobs
--   route:<route>         sorted set: the workers of a queue, by when their presence expires
-- A request with `claim` (a broker) takes what the step itself enqueues there, to publish at once.
-- Include: records
local Outbox = {}

local claimed, claimed_bytes, notified = {}, 0, {}

local function notify_once(topic)
  if not notified[topic] then notify(topic) end
  notified[topic] = true
end

function Outbox.notify_workers(route)
  notify_once('ready:' .. string.match(route, '^[^|]*'))
end

local function list(job, name, score)
  Job.unlist(job)
  job.list = name
  call('ZADD', Job.list_key(job), int(score), job.id)
  if name ~= 'unpublished' then call('SADD', prefix .. 'routes', job.route) end
  Job.save(job)
end

function Outbox.describe(job, payload)
  return {
    id = job.id, attempt = job.attempt, task = job.task, route = job.route, state = job.state, rerun = job.rerun,
    known_to_host = job.known_to_host, published = job.published, retried = job.retried, payload = payload,
    redelivered = job.redelivered,
  }
end

-- Leaves a job to its host. If nothing is heard of it for a lease, workers may take it from the store.
function Outbox.leave_to_host(job)
  list(job, 'published', now - (job.priority or 0) * PRIORITY_RANK)
end

function Outbox.has_room()
  return #claimed < MOST_CLAIMED and claimed_bytes < MOST_BYTES
end

function Outbox.claim(job)
  job.published, job.in_broker = now, (job.in_broker or 0) + 1
  Outbox.leave_to_host(job)
  table.insert(claimed, job)
  if Outbox.drafted and Outbox.drafted[job.id] then return end
  claimed_bytes = claimed_bytes + call('HSTRLEN', Job.key(job.id), 'payload')
end

-- Workers sleep only when nothing is offered, so only the first job needs a notification.
function Outbox.offer(job, number)
  if call('EXISTS', prefix .. 'offered:' .. job.route) == 0 then Outbox.notify_workers(job.route) end
  list(job, 'offered', (number or next_number()) - (job.priority or 0) * PRIORITY_RANK)
end

-- An attempt is published once at most. After that it waits in the store.
function Outbox.add(job)
  if job.took_place and job.place then return Outbox.offer(job, job.place) end  -- a broker would put it at the back
  if job.published or Job.is_local(job) then return Outbox.offer(job) end
  local ours = request.claim == Job.broker(job)
  if ours and not request.pump and Outbox.has_room() then return Outbox.claim(job) end
  list(job, 'unpublished', next_number())
  if not (ours and request.pump) then notify_once('pump') end
end

function Outbox.note_progress(job)
  call('HSET', prefix .. 'progress:' .. job.route, job.priority or 0, int(job.published) .. ' ' .. now_text)
end

-- The first published job that its broker seems to have lost. docs/guarantees.md gives the rule.
local function first_lost(route, idle, lowest)
  local published, from = prefix .. 'published:' .. route, '-inf'
  while true do
    local found = call('ZRANGEBYSCORE', published, from, '+inf', 'WITHSCORES', 'LIMIT', '0', '1')
    if not found[1] then return nil end
    local band = math.floor(tonumber(found[2]) / PRIORITY_RANK)
    local priority, heard = 0 - band, tonumber(found[2]) - band * PRIORITY_RANK
    if heard <= now - request.lease then
      local newest, moved = string.match(call('HGET', prefix .. 'progress:' .. route, priority) or '0 0', '(%d+) (%d+)')
      local stuck = math.max(heard, tonumber(moved)) <= now - 2 * request.lease and lowest and priority >= lowest
      if idle or heard < tonumber(newest) or stuck then return found[1], -priority * PRIORITY_RANK end
    end
    from = int((band + 1) * PRIORITY_RANK)
  end
end

-- The job with no room that a worker of the route should take next, and its rank among those of other routes.
function Outbox.next(route, idle, lowest)
  for _ = 1, MOST_DAMAGED do
    local name, id, rank = 'published:', nil, nil
    if string.sub(route, 1, #LOCAL) ~= LOCAL then id, rank = first_lost(route, idle, lowest) end
    if not id then name, id, rank = 'offered:', first(prefix .. 'offered:' .. route) end
    if not id then return nil end
    local job = Job.listed(prefix .. name .. route, id)
    if job then return job, rank end
  end
end

-- Forgets a few of the routes that have no jobs any more.
function Outbox.tidy()
  for _, index in ipairs({'routes', 'routes:aside'}) do
    for _, route in ipairs(call('SRANDMEMBER', prefix .. index, 10)) do
      local lists = {prefix .. 'published:' .. route, prefix .. 'offered:' .. route, prefix .. 'rooms:due:' .. route}
      if call('EXISTS', unpack(lists)) == 0 then
        call('SREM', prefix .. index, route)
        call('UNLINK', prefix .. 'progress:' .. route)
      end
    end
  end
end

-- The members of `routes` or `routes:aside` that begin with `start`, in order.
function Outbox.routes(index, start)
  local found = {}
  for _, route in ipairs(call('SMEMBERS', prefix .. index)) do
    if string.sub(route, 1, #start) == start then table.insert(found, route) end
  end
  table.sort(found)
  return found
end

function Outbox.workers_of(route)
  return call('ZCOUNT', prefix .. 'route:' .. route, '(' .. now_text, '+inf')
end

-- A pump that runs alone stands in for the workers of every queue of its broker.
function Outbox.workers(route)
  return Outbox.workers_of(route) + Outbox.workers_of(string.match(route, '^[^|]*') .. '|')
end

-- The reply of a step that may have claimed jobs. `Outbox.drafted` has the ids of those whose payloads the caller has.
function Outbox.reply(result)
  local outgoing = {}
  for _, job in ipairs(claimed) do
    if job.state == 'queued' then
      local drafted = Outbox.drafted and Outbox.drafted[job.id]
      local payload = not drafted and (call('HGET', Job.key(job.id), 'payload') or '') or nil
      table.insert(outgoing, Outbox.describe(job, payload))
    end
  end
  return {result = result, outgoing = outgoing}
end
