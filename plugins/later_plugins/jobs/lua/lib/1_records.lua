-- Job records, each read once and written once in a step. The fields are those of jobs/record.py.
--   job:<id>       hash: record, history, payload, first (the message before any retry), value, failure
--   timers, trash  sorted sets: when each unfinished job next needs a look, and when each ended one is deleted
-- Every request that reaches this library carries `lease`, `retention` and `dead_retention`.
local NEVER = 9e13
local ENDED = {succeeded = true, failed = true, cancelled = true, expired = true}

-- Filled in by plugins: the gate, the owners of jobs by kind, and work for each tick. See jobs/plugins.py.
local Job, Gate, Owners, Tickers = {}, {}, {}, {}
local deferred = {}

-- Redis defines a script's functions anew at each call, which is much of a step's time. So a file whose functions most
-- steps can do without stands inside `lazily`, and is defined when one of them is first missed.
local function lazily(functions, define)
  setmetatable(functions, {__index = function(_, name)
    setmetatable(functions, nil)
    define()
    return functions[name]
  end})
end

-- Defines the plugin that provides `name`, or with no name all of them. `deferred` has pairs: " name name ", function.
local function require_plugin(name)
  for index = 2, #deferred, 2 do
    local define = deferred[index]
    if define and (not name or string.find(deferred[index - 1], ' ' .. name .. ' ', 1, true)) then
      deferred[index] = false
      define()
    end
  end
end

setmetatable(Owners, {__index = function(_, kind)
  require_plugin(kind)
  return rawget(Owners, kind)
end})

-- Until the gate is defined: a job that needs no room passes, and has nothing to pause.
setmetatable(Gate, {__index = function(_, name)
  return function(subject, ...)
    if not subject or (name ~= 'declare' and name ~= 'welcome' and not subject.needs) then return name ~= 'pause' end
    require_plugin('gate')
    return rawget(Gate, name)(subject, ...)
  end
end})

local jobs, changed_jobs, histories, soonest = {}, {}, {}, NEVER

local function next_number()
  return call('HINCRBY', meta, 'sequence', 1)
end

-- Makes sure that the pumps are awake at `time`.
local function wake_at(time)
  soonest = math.min(soonest, time)
end

function Job.key(id)
  return prefix .. 'job:' .. id
end

function Job.get(id)
  if jobs[id] == nil then
    local stored = call('HMGET', Job.key(id), 'record', 'history')
    jobs[id] = stored[1] and cjson.decode(stored[1]) or false
    histories[id] = stored[2] or ''
  end
  local job = jobs[id]
  if job and ENDED[job.state] and job.expires <= now then Job.delete(job) end
  return jobs[id] or nil
end

function Job.save(job)
  jobs[job.id], changed_jobs[job.id] = job, true
end

function Job.delete(job)
  jobs[job.id], changed_jobs[job.id], histories[job.id] = false, nil, ''
  call('UNLINK', Job.key(job.id))
  call('ZREM', prefix .. 'timers', job.id)
  call('ZREM', prefix .. 'trash', job.id)
  if job.notice then call('ZREM', prefix .. 'outbox:' .. Job.broker(job), job.id) end
  if job.key and call('HGET', prefix .. 'keys', job.key) == job.id then call('HDEL', prefix .. 'keys', job.key) end
end

function Job.broker(job)
  return string.match(job.route, '^[^|]*')
end

-- Whether its broker is the store itself, where workers take it from its queue's own outbox.
function Job.pulled(job)
  return string.sub(job.route, 1, 6) == 'local:'
end

-- Every change of state passes here, and adds a line to the history.
function Job.move(job, state, detail)
  -- A queued job is watched or in an outbox, never both.
  if job.state == 'queued' and call('ZREM', prefix .. 'sent:' .. job.route, job.id) == 0 then
    local outbox = prefix .. 'outbox:' .. (Job.pulled(job) and job.route or Job.broker(job))
    call('ZREM', outbox, job.id)
    if Job.pulled(job) and call('EXISTS', outbox) == 0 then
      call('SREM', prefix .. 'offering:' .. Job.broker(job), job.route)
    end
  end
  if ENDED[state] then
    call('ZREM', prefix .. 'timers', job.id)
  elseif ENDED[job.state] then
    call('ZREM', prefix .. 'trash', job.id)
  end
  job.state, job.expires, job.token, job.retrying, job.missed = state, nil, nil, nil, nil
  local line = string.format('[%s,"%s",%d,%s]\n', now_text, state, job.attempt, detail and cjson.encode(detail) or '""')
  histories[job.id] = (histories[job.id] or '') .. line
  Job.save(job)
end

local function timer_of(job)
  if job.state == 'running' then return job.expires end
  local own = job.state == 'scheduled' and job.due or job.expires
  return math.min(own or NEVER, job.deadline or NEVER)
end

function Job.flush()
  for id in pairs(changed_jobs) do
    local job = jobs[id]
    call('HSET', Job.key(id), 'record', cjson.encode(job), 'history', histories[id])
    if ENDED[job.state] then
      call('ZADD', prefix .. 'trash', int(job.expires), id)
    else
      local timer = timer_of(job)
      call('ZADD', prefix .. 'timers', int(timer), id)
      wake_at(timer)
    end
  end
  changed_jobs = {}
end

table.insert(at_commit, function()
  Job.flush()
  -- A pump sleeps a second at most, so only nearer times can need a ring.
  if not request.pump and soonest < now + 1000 and soonest < (tonumber(call('HGET', meta, 'wake')) or 0) then
    call('HSET', meta, 'wake', int(soonest))
    ring('pump')
  end
end)
