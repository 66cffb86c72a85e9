-- Job records, each read once and written once in a step. The fields are those of jobs/record.py.
--   job:<id>     hash: record, history, payload, first (the message before any retry), value, failure
--   jobs:timers  sorted set: when a job next needs a look, if it has a time, a deadline or a lease
--   jobs:ended   sorted set: when each ended job is deleted
--   jobs:taken   hash: the token under which a worker took a job from the store -> the job's id
-- Every request that reaches this library carries `lease`, `retention` and `dead_retention`.
-- Include: common, index, tally
local Job = {}
local TIMERS, ENDED_JOBS, TAKEN = prefix .. 'jobs:timers', prefix .. 'jobs:ended', prefix .. 'jobs:taken'
local ENDED = {succeeded = true, failed = true, cancelled = true, expired = true}
local JOB = {task = 'string', route = 'string', state = 'string'}
local DRAFT = {task = 'string', route = 'string', payload = 'string'}

local jobs, changed_jobs, histories = {}, {}, {}
local filed = {}  -- by id: how the job stands in the indexes
local last_needs, timed = {}, {}

local function timer_of(job)
  return job.lease_ends
    or math.min(job.state == 'scheduled' and job.due or NEVER, job.deadline or NEVER)
end

function Job.key(id)
  return prefix .. 'job:' .. id
end

function Job.get(id)
  if jobs[id] == nil then
    local stored = redis.pcall('HMGET', Job.key(id), 'record', 'history')
    jobs[id] = readable(stored[1], JOB) or false
    histories[id] = stored[2] or ''
    if jobs[id] then
      jobs[id].id, jobs[id].attempt = id, jobs[id].attempt or 0
      filed[id], last_needs[id] = Index.filing(jobs[id]), jobs[id].needs
      timed[id] = not jobs[id].delete_at and timer_of(jobs[id]) < NEVER
    end
  end
  local job = jobs[id]
  if job and (job.delete_at or NEVER) <= now then Job.delete(job) end
  return jobs[id] or nil
end

-- The job that a list holds. One that does not belong there is taken out.
function Job.listed(key, id)
  local job = Job.get(id)
  if job and job.list and Job.list_key(job) == key then return job end
  if call('ZREM', key, id) == 1 then note_damage() end
end

function Job.save(job)
  jobs[job.id], changed_jobs[job.id], last_needs[job.id] = job, true, job.needs or last_needs[job.id]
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
  jobs[job.id], changed_jobs[job.id], histories[job.id] = false, nil, ''
  Job.unlist(job)
  Job.weigh_freed(job)
  call('UNLINK', Job.key(job.id))
  call('ZREM', TIMERS, job.id)
  call('ZREM', ENDED_JOBS, job.id)
  if filed[job.id] then Index.remove(job.id, filed[job.id]) end
  filed[job.id], last_needs[job.id] = nil, nil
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
  Tally.move(job, state, histories[job.id])
  Job.unlist(job)
  if job.token then call('HDEL', TAKEN, job.token) end
  if ENDED[job.state] and not ENDED[state] then call('ZREM', ENDED_JOBS, job.id) end
  job.state, job.token, job.lease, job.lease_ends, job.graced, job.delete_at = state, nil, nil, nil, nil, nil
  job.died = (state == 'failed' or state == 'expired') and now or nil
  local line = string.format('[%s,"%s",%d,%s]\n', now_text, state, job.attempt, detail and cjson.encode(detail) or '""')
  local before = histories[job.id] or ''
  histories[job.id] = add_line(before, line)
  Bytes.added = Bytes.added + #histories[job.id] - #before
  Job.save(job)
end

function Job.flush()
  for id in pairs(changed_jobs) do
    local job, attempt = jobs[id], jobs[id].attempt
    job.limits = not job.needs and Index.limits({needs = last_needs[id], limits = job.limits}) or nil
    local filing = Index.filing(job)
    Index.update(id, filed[id], filing)
    filed[id] = filing
    job.id, job.attempt = nil, attempt > 0 and attempt or nil
    call('HSET', Job.key(id), 'record', cjson.encode(job), 'history', histories[id])
    job.id, job.attempt = id, attempt
    if job.delete_at then call('ZADD', ENDED_JOBS, int(job.delete_at), id) end
    local timer = job.delete_at and NEVER or timer_of(job)
    if timer < NEVER then
      call('ZADD', TIMERS, int(timer), id)
      wake_at(timer)
    elseif timed[id] or request.pump then  -- a pump must also drop a stray timer, or it would never sleep
      call('ZREM', TIMERS, id)
    end
    timed[id] = timer < NEVER
  end
  changed_jobs = {}
end

table.insert(at_commit, Job.flush)
