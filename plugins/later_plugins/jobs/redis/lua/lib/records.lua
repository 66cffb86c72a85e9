-- Job records, each read once and written once in a step.
--   jobs:timers  sorted set: when a job next needs a look, if it has a time, a deadline or a lease
--   jobs:ended   sorted set: when each ended job is deleted
--   jobs:taken   hash: the token under which a worker took a job from the store -> the job's id
-- Every request that reaches this library carries `lease`, `retention` and `dead_retention`.
-- Include: common, stored, index, tally
local Job = {}
local TIMERS, ENDED_JOBS, TAKEN = prefix .. 'jobs:timers', prefix .. 'jobs:ended', prefix .. 'jobs:taken'
local ENDED = {succeeded = true, failed = true, cancelled = true, expired = true}
local DRAFT = {task = 'string', route = 'string', payload = 'string'}

local jobs, changed_jobs = {}, {}
local notes = {}  -- by id: what the step knows of a job beside its record

-- `filing` is how it stands in the indexes, `timed` whether it is in jobs:timers, and `in_ended` where it is stored.
local function new_notes(history, filing, needs, timed, in_ended)
  return {history = history, filing = filing, last_needs = needs, timed = timed, in_ended = in_ended}
end

local function timer_of(job)
  return job.lease_ends
    or math.min(job.state == 'scheduled' and job.due or NEVER, job.deadline or NEVER)
end

function Job.key(id)
  return prefix .. 'job:' .. id
end

function Job.get(id)
  local job = jobs[id]
  if job == nil then
    local record, history, in_ended = Stored.texts(id)
    job = record and Stored.unpack(id, record) or false
    if job then
      local timed = not job.delete_at and timer_of(job) < NEVER
      notes[id] = new_notes(history, Index.filing(job), job.needs, timed, in_ended)
    else
      notes[id] = new_notes('', nil, nil, false, in_ended)
      if record then note_damage() end
    end
    jobs[id] = job
  end
  if not job then return nil end
  if not job.delete_at or job.delete_at > now then return job end
  Job.delete(job)
end

-- The job that a list holds. One that does not belong there is taken out.
function Job.listed(key, id)
  local job = Job.get(id)
  if job and job.list and Job.list_key(job) == key then return job end
  if call('ZREM', key, id) == 1 then note_damage() end
end

function Job.save(job)
  local id = job.id
  jobs[id], changed_jobs[id] = job, true
  if job.needs then notes[id].last_needs = job.needs end
end

function Job.broker(job)
  return string.match(job.route, '^[^|]*')
end

-- Whether its broker is the store itself.
function Job.is_local(job)
  return string.sub(job.route, 1, #LOCAL) == LOCAL
end

-- The key of one of the lists that outbox.lua describes. A job is in one at most.
function Job.list_key(job)
  return prefix .. job.list .. ':' .. (job.list == 'unpublished' and Job.broker(job) or job.route)
end

function Job.unlist(job)
  if job.list then call('ZREM', Job.list_key(job), job.id) end
  job.list = nil
end

-- To be called before a job's payload is deleted.
function Job.weigh_freed(job)
  Bytes.handled = Bytes.handled + (job.large or 0)
  if Bytes.full then Bytes.added = Bytes.added - call('HSTRLEN', Job.key(job.id), 'payload') end
end

function Job.delete(job)
  local filing = notes[job.id].filing
  jobs[job.id], changed_jobs[job.id], notes[job.id] = false, nil, new_notes('')
  Job.unlist(job)
  Job.weigh_freed(job)
  Stored.delete(job.id)
  call('ZREM', TIMERS, job.id)
  call('ZREM', ENDED_JOBS, job.id)
  if filing then Index.remove(job.id, filing) end
  if job.key and call('HGET', prefix .. 'keys', job.key) == job.id then call('HDEL', prefix .. 'keys', job.key) end
end

-- A full history keeps its first line and its latest.
local function add_line(history, line)
  if #history > LONGEST_HISTORY * 20 and select(2, string.gsub(history, '\n', '')) >= LONGEST_HISTORY then
    history = string.gsub(history, '\n[^\n]*', '', 1)
  end
  return history .. line
end

-- Every change of state passes here, and adds a line to the history.
function Job.move(job, state, detail)
  local noted = notes[job.id]
  Tally.move(job, state, noted.history)
  Job.unlist(job)
  if job.token and job.token ~= job.arrival then call('HDEL', TAKEN, job.token) end
  if ENDED[job.state] and not ENDED[state] then call('ZREM', ENDED_JOBS, job.id) end
  job.state, job.token, job.lease, job.lease_ends, job.graced, job.delete_at = state, nil, nil, nil, nil, nil
  job.died = (state == 'failed' or state == 'expired') and now or nil
  local line = string.format('[%s,"%s",%d,%s]\n', now_text, state, job.attempt, detail and cjson.encode(detail) or '""')
  local before = #noted.history
  noted.history = add_line(noted.history, line)
  Bytes.added = Bytes.added + #noted.history - before
  Job.save(job)
end

function Job.flush()
  for id in pairs(changed_jobs) do
    local job, noted = jobs[id], notes[id]
    job.limits = not job.needs and (Index.limits(noted.last_needs) or job.limits) or nil
    local filing = Index.filing(job)
    Index.update(id, noted.filing, filing)
    noted.filing, noted.in_ended = filing, Stored.write(job, noted.history, noted.in_ended)
    if job.delete_at then call('ZADD', ENDED_JOBS, int(job.delete_at), id) end
    local timer = job.delete_at and NEVER or timer_of(job)
    if timer < NEVER then
      call('ZADD', TIMERS, int(timer), id)
      wake_at(timer)
    elseif noted.timed or request.pump then  -- a pump must also drop a stray timer, or it would never sleep
      call('ZREM', TIMERS, id)
    end
    noted.timed = timer < NEVER
  end
  changed_jobs = {}
end

table.insert(at_commit, function() Job.flush() end)
