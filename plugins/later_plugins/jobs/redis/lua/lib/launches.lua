-- What brings a job to its queue: its launch, its time, a rerun or a lost worker.
-- It is a part of states.lua, which is the one to include.
-- Include: records, outbox, plugins

local RECORD_BYTES = 600

local function store_payload(job, payload)
  call('HSET', Job.key(job.id), 'payload', payload)
  Bytes.add(#payload)
  if #payload > LARGE then job.large = math.max(job.large or 0, #payload) end
end

function Job.failure(kind, message)
  return cjson.encode({type = kind, message = message})
end

-- The host is not told of a job that was `replaced` under its key before it had left the store.
function Job.cancel(job, replaced)
  if job.state ~= 'running' and not ENDED[job.state] then
    Job.finish(job, 'cancelled', nil, nil, replaced and not (job.known_to_host or job.in_broker))
  end
  return job.state == 'cancelled'
end

-- Keeps back a job that its owner or its room forbids, or that is not yet due, and returns whether it did.
function Job.keep_back(job, detail)
  if Job.is_forbidden(job) then
    Job.finish(job, 'cancelled')
  elseif job.due and job.due > now then
    Job.move(job, 'scheduled', detail)
  else
    return Job.expire_if_late(job)
  end
  return true
end

-- Puts a job where workers will come to it.
function Job.line_up(job, detail)
  Job.move(job, job.needs and 'waiting' or 'queued', detail)
  if job.needs then Gate.park(job) else Outbox.add(job) end
end

function Job.proceed(job, detail)
  if not Job.keep_back(job, detail) then Job.line_up(job, detail) end
end

-- Makes a record from a draft (jobs/record.py), in place of an ended one with the same id.
function Job.create(draft)
  local old = Job.get(draft.id)
  if old then Job.delete(old) end
  local job = Stored.new_job(draft.id)
  for name, value in pairs(draft) do job[name] = value end
  job.created, job.order = now, next_number()
  job.due = draft.due or (draft.delay and now + draft.delay)
  if draft.lifetime then job.deadline = math.min(job.deadline or NEVER, (job.due or now) + draft.lifetime) end
  store_payload(job, draft.payload)
  Bytes.added = Bytes.added + RECORD_BYTES
  if draft.rooms then Gate.declare(draft.rooms, false) end
  job.payload, job.delay, job.lifetime, job.rooms = nil, nil, nil, nil
  Job.save(job)
  return job
end

-- Makes a job and sends it on its way. One that runs `again` keeps its history, and its key if it has it.
function Job.launch(draft, again)
  local old = again and Job.get(draft.id)
  local history = old and notes[draft.id].history
  local has_key = again and draft.key and call('HGET', prefix .. 'keys', draft.key) == draft.id
  local job = Job.create(draft)
  if old then notes[job.id].history, job.in_broker = history, old.in_broker end
  if has_key then call('HSET', prefix .. 'keys', job.key, job.id) end
  Job.proceed(job, again and 'rerun' or nil)
  return job
end

-- Takes an ended job back, to run again or for a `late` success. Its owner may refuse, and then it is on its own.
function Job.reopen(job, late)
  if not Job.ask_owner(job, 'reopen', late) then job.owner = nil end
  call('HDEL', Job.key(job.id), 'value', 'failure')
  job.value = nil
  job.unannounced, job.deadline, job.losses, job.postponed, job.redelivered = nil, nil, nil, nil, nil
end

-- Gives a job another message: `draft` has the fields that change. The first is kept for a rerun.
function Job.replace_message(job, draft, newer)
  local key = Job.key(job.id)
  if draft.payload and draft.payload ~= '' then
    if newer and call('HEXISTS', key, 'first') == 0 then
      local payload = call('HGET', key, 'payload')
      call('HSET', key, 'first', cjson.encode({task = job.task, route = job.route, payload = payload}))
    else
      Job.weigh_freed(job)
    end
    store_payload(job, draft.payload)
  end
  Job.unlist(job)
  if newer then job.place, job.front, job.rerun, job.losses, job.redelivered = nil, nil, nil, nil, nil end
  if draft.task then
    for _, name in ipairs({'task', 'route', 'needs', 'rooms_digest', 'redelivers'}) do job[name] = draft[name] end
  end
  job.due, job.held_by_host = draft.due or (draft.delay and now + draft.delay), nil
  if draft.deadline then job.deadline = math.min(job.deadline or NEVER, draft.deadline) end
end

-- What it takes to run an ended job again from its first message, even after its record has gone.
function Job.redraft(job)
  local stored = call('HMGET', Job.key(job.id), 'payload', 'first')
  local draft = readable(stored[2], DRAFT) or
    {task = job.task, route = job.route, payload = stored[1] or '', needs = job.needs, rooms_digest = job.rooms_digest}
  for _, name in ipairs({'id', 'priority', 'redelivers', 'tags', 'key', 'owner', 'short_retention', 'keeps_result'}) do
    draft[name] = job[name]
  end
  draft.attempt, draft.rerun, draft.masked = job.attempt + 1, true, job.masked
  Bytes.add(#draft.payload)
  return draft
end

-- Its worker may never have got it, and a host that has no trace of a known job takes it for deleted.
local function introduce_again(job)
  if job.introduced then job.known_to_host, job.rerun = nil, job.introduced == 'rerun' or nil end
end

-- Its worker is gone, or its process died of `failure`.
local function lose(job, failure, detail)
  job.losses, job.short_retention = (job.losses or 0) + 1, nil  -- its broker may deliver it again, much later
  job.redelivered = true
  if not failure then introduce_again(job) end
  if (job.redelivers or failure) and job.losses < MOST_LOSSES then
    Job.release(job)
    return Job.proceed(job, detail or 'its worker was lost')
  end
  local times = job.losses > 1 and ', ' .. job.losses .. ' times' or ''
  Job.finish(job, 'failed', nil, failure or Job.failure('Lost', 'its worker died or stalled while it ran' .. times))
end

-- It waits for its own rooms and the turn together. In a limit that it needs anyway, it only keeps its place.
local function park_for_turn(job, wanted)
  Job.release(job)
  local needs, added = {}, wanted.needs[1]
  for _, need in ipairs(job.needs or {}) do
    if not need.entered then table.insert(needs, need) end
    if not need.entered and need.limit == wanted.needs[1].limit then added = nil end
  end
  needs[#needs + 1] = added
  job.needs, job.turns, job.state = needs, wanted.turns, 'queued'
  Job.proceed(job, 'waits for a turn')
end

-- Deals with a completion that does not end its job.
function Job.put_back(job, completion)
  local state = completion.state
  if state == 'parked' then return park_for_turn(job, completion.next) end
  if state == 'lost' or (state == 'returned' and completion.failure) then
    return lose(job, completion.failure, completion.detail)
  end
  Job.release(job, state == 'retrying' and state or nil)
  if state == 'returned' and not completion.unstarted then job.redelivered = true end
  if state ~= 'retrying' and completion.unstarted then introduce_again(job) end
  if state == 'unknown_task' then job.set_aside = true end
  if state ~= 'retrying' then return Job.proceed(job, completion.detail) end

  job.attempt, job.retried, job.published = job.attempt + 1, (job.retried or 0) + 1, nil
  Job.replace_message(job, completion.next or {}, true)
  if completion.next then return Job.proceed(job, completion.detail) end
  job.needs, job.rooms_digest, job.held_by_host = nil, nil, true  -- it meets its rooms when it arrives again
  Job.move(job, 'queued', completion.detail)
  Outbox.leave_to_host(job)
end

local function expire_lease(job)
  -- After an outage, or a freeze of every worker, live workers get half a lease to renew theirs. They get it
  -- once, or else workers that each live for less than that would never find anyone dead.
  local grace = (tonumber(call('HGET', meta, 'resumed')) or 0) + math.floor(job.lease / 2)
  if now < grace and not job.graced then
    job.lease_ends, job.graced = grace, true
    return Job.save(job)
  end
  job.lost_token = job.token
  lose(job)
end

-- Deletes some of the records that have expired, and returns whether there may be more.
local function delete_ended(budget)
  local due_ids = due_in(ENDED_JOBS, budget)
  for _, id in ipairs(due_ids) do
    if Bytes.over_limit() then return true end
    if not Job.get(id) and call('ZREM', ENDED_JOBS, id) == 1 then Stored.delete(id) end
  end
  return #due_ids == budget
end

-- Deletes a bounded share of what has expired, and adds nothing. Returns whether there may be more.
function Job.purge(budget)
  require_plugin()
  local more = delete_ended(budget)
  for _, purge in ipairs(Purgers) do more = purge(budget) or more end
  return more
end

-- Does a bounded share of whatever is due, and returns when there is more.
function Job.tick(budget)
  require_plugin()
  local gap = now - (tonumber(call('HGET', meta, 'ticked')) or 0)
  if gap > request.lease / 2 then call('HSET', meta, 'resumed', int(now)) end
  if gap > request.lease / 8 then call('HSET', meta, 'ticked', int(now)) end

  local due = {}
  for _, id in ipairs(due_in(TIMERS, budget)) do
    local job = Job.get(id)
    if job then table.insert(due, job) elseif call('ZREM', TIMERS, id) == 1 then note_damage() end
  end
  table.sort(due, function(a, b)
    if (a.due or 0) ~= (b.due or 0) then return (a.due or 0) < (b.due or 0) end
    return (a.order or 0) < (b.order or 0)
  end)
  for _, job in ipairs(due) do
    if Bytes.over_limit() then break end
    if ENDED[job.state] or timer_of(job) > now then
      Job.save(job)  -- an earlier job's step has moved it on
    elseif job.state == 'running' then
      expire_lease(job)
    elseif not Job.expire_if_late(job) then
      Job.proceed(job)
    end
  end

  local next_time = delete_ended(budget) and now or NEVER
  for _, ticker in ipairs(Tickers) do next_time = math.min(next_time, ticker(budget)) end
  Job.flush()
  Outbox.tidy()
  return math.min(next_time, select(2, first(TIMERS)) or NEVER)
end
