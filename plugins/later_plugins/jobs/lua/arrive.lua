-- A message has reached a worker: lets it through, parks it, or drops it as a copy.
-- Request: draft, ticketed (the message names its record), redelivered. Result: a verdict.
local draft = request.draft
local job = Job.get(draft.id)

local function verdict()
  local action = job.state == 'queued' and 'run' or ENDED[job.state] and 'drop' or 'park'
  return {action = action, state = job.state}
end

Gate.declare(draft.rooms, true)
if job and job.arrival == draft.arrival then return verdict() end  -- the first reply was lost

if job and not request.ticketed and not (request.redelivered and job.digest == draft.digest) then
  if not ENDED[job.state] then return {action = 'taken', state = job.state} end
  job = nil
end

if not job then
  job = Job.create(draft)
else
  local newer = draft.attempt > job.attempt
  if not newer and (draft.attempt < job.attempt or job.state ~= 'queued') then
    return {action = 'drop', state = draft.attempt < job.attempt and 'superseded' or job.state}
  end
  newer = newer or job.retrying
  if not newer and job.shape == draft.shape and not draft.due then return verdict() end

  local key = Job.key(job.id)
  if ENDED[job.state] then
    Job.reopen(job)
  elseif newer and call('HEXISTS', key, 'first') == 0 then
    local payload = call('HGET', key, 'payload')
    call('HSET', key, 'first', cjson.encode({task = job.task, route = job.route, payload = payload}))
  end
  Gate.leave(job, job.state == 'running' and 'retrying' or nil)
  call('ZREM', prefix .. 'sent:' .. job.route, job.id)
  call('ZREM', prefix .. 'outbox:' .. Job.broker(job), job.id)
  if newer then job.place, job.front, job.rerun = nil, nil, nil end
  for _, name in ipairs({'attempt', 'task', 'route', 'needs', 'shape', 'due', 'redelivers', 'arrival', 'adopted'}) do
    job[name] = draft[name]
  end
  if draft.deadline then job.deadline = math.min(job.deadline or NEVER, draft.deadline) end
  if draft.payload ~= '' then call('HSET', key, 'payload', draft.payload) end
end

-- The worker holds the message, so an end here needs no notice.
job.adopted = nil
Job.proceed(job, true)
job.adopted = true
return verdict()
