-- What brings a job to its queue: its launch, its time, a rerun or a lost worker. A start and an end need none of it.
lazily(Job, function()

function Job.failure(kind, message)
  return cjson.encode({type = kind, message = message})
end

function Job.enqueue(job, detail, in_hand)
  Job.move(job, 'queued', detail)
  if job.permit then job.expires = now + request.lease end
  if not in_hand then Outbox.add(job) elseif job.route ~= Outbox.HERE then Outbox.watch(job) end
end

function Job.cancel(job)
  if job.state ~= 'running' and not ENDED[job.state] then Job.finish(job, 'cancelled') end
  return job.state == 'cancelled'
end

-- Takes a job as far as it can go now. One that is `in_hand` has reached a worker, and needs no publishing.
function Job.proceed(job, in_hand, detail)
  if job.state and not Job.ask_owner(job, 'allows') then return Job.finish(job, 'cancelled') end
  if job.due and job.due > now then return Job.move(job, 'scheduled', detail) end
  if Job.expire_if_late(job) then return end
  if Gate.admit(job, in_hand) then Job.enqueue(job, detail, in_hand) else Job.move(job, 'waiting', detail) end
end

-- Makes a record from a draft (jobs/record.py), in place of an ended one with the same id.
function Job.create(draft)
  local old = Job.get(draft.id)
  if old then Job.delete(old) end
  local job = {attempt = 0}
  for name, value in pairs(draft) do job[name] = value end
  job.created, job.order = now, next_number()
  job.due = draft.due or (draft.delay and now + draft.delay)
  if draft.lifetime then job.deadline = math.min(job.deadline or NEVER, (job.due or now) + draft.lifetime) end
  call('HSET', Job.key(job.id), 'payload', draft.payload)
  Gate.declare(draft.rooms, false)
  job.payload, job.delay, job.lifetime, job.rooms = nil, nil, nil, nil
  Job.save(job)
  return job
end

function Job.launch(draft)
  local job = Job.create(draft)
  Job.proceed(job)
  return job
end

-- Takes an ended job back. Its owner may refuse, and then it runs on its own.
function Job.reopen(job)
  if not Job.ask_owner(job, 'reopen') then job.owner = nil end
  call('HDEL', Job.key(job.id), 'value', 'failure')
  job.notice, job.astray, job.deadline, job.losses, job.postponed = nil, nil, nil, nil, nil
end

-- What it takes to run an ended job again from its first message, even after its record has gone.
function Job.redraft(job)
  local stored = call('HMGET', Job.key(job.id), 'payload', 'first')
  local draft = stored[2] and cjson.decode(stored[2]) or
    {task = job.task, route = job.route, payload = stored[1], needs = job.needs, shape = job.shape}
  for _, name in ipairs({'id', 'priority', 'redelivers', 'tags', 'key', 'owner', 'brief', 'keeps_result'}) do
    draft[name] = job[name]
  end
  draft.attempt, draft.rerun = job.attempt + 1, true
  return draft
end

function Job.rerun(draft)
  local history = Job.get(draft.id) and histories[draft.id] or ''
  local newest = draft.key and call('HGET', prefix .. 'keys', draft.key)
  local job = Job.create(draft)
  histories[job.id] = history
  if newest == job.id then call('HSET', prefix .. 'keys', job.key, job.id) end
  Job.proceed(job, false, 'rerun')
end

-- Its worker is gone.
function Job.lose(job)
  job.losses = (job.losses or 0) + 1
  if job.redelivers and job.losses < MOST_LOSSES then
    Gate.leave(job)
    job.copies = job.copies or 0
    return Job.proceed(job, false, 'its worker was lost')
  end
  local times = job.losses > 1 and ', ' .. job.losses .. ' times' or ''
  Job.finish(job, 'failed', nil, Job.failure('Lost', 'its worker died or stalled while it ran' .. times))
end

local function lapse(job)
  -- After an outage, or a freeze of every worker, the living get half a lease to show themselves.
  local grace = (tonumber(call('HGET', meta, 'resumed')) or 0) + math.floor(job.lease / 2)
  if now < grace then
    job.expires = grace
    return Job.save(job)
  end
  Job.lose(job)
end

-- Does a bounded share of whatever is due, and returns when there is more.
function Job.tick(budget)
  require_plugin()
  local gap = now - (tonumber(call('HGET', meta, 'ticked')) or 0)
  if gap > request.lease / 2 then call('HSET', meta, 'resumed', int(now)) end
  if gap > request.lease / 8 then call('HSET', meta, 'ticked', int(now)) end

  local due = {}
  for _, id in ipairs(due_in(prefix .. 'timers', budget)) do
    local job = Job.get(id)
    if job then table.insert(due, job) else call('ZREM', prefix .. 'timers', id) end
  end
  table.sort(due, function(a, b)
    if (a.due or 0) ~= (b.due or 0) then return (a.due or 0) < (b.due or 0) end
    return a.order < b.order
  end)
  for _, job in ipairs(due) do
    if ENDED[job.state] or timer_of(job) > now then
      Job.save(job)  -- an earlier job's step has moved it on
    elseif job.state == 'running' then
      lapse(job)
    elseif not Job.expire_if_late(job) then
      if job.state == 'scheduled' then Job.proceed(job) else Gate.review(job) end
    end
  end

  for _, id in ipairs(due_in(prefix .. 'publishing', budget)) do
    call('ZREM', prefix .. 'publishing', id)
    local job = Job.get(id)
    if Outbox.wants(job) then
      job.copies = job.copies or 0
      Job.save(job)
      Outbox.add(job)
    end
  end

  local trash = due_in(prefix .. 'trash', budget)
  for _, id in ipairs(trash) do
    if not Job.get(id) then call('ZREM', prefix .. 'trash', id) end
  end

  local next_time = #trash == budget and now or NEVER
  for _, ticker in ipairs(Tickers) do next_time = math.min(next_time, ticker(budget)) end
  Job.flush()
  for _, index in ipairs({'timers', 'publishing'}) do
    next_time = math.min(next_time, select(2, first(prefix .. index)) or NEVER)
  end
  return next_time
end

end)
