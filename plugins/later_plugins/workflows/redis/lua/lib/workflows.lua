-- Runs, as owners of their steps' jobs. workflows/engine/runs.py is the same, and workflows/record.py names the fields.
--   run:<id>         hash: record, and the run's parts
--   chores:<id>      list: "<chore>:<place>", what is still to be done to its steps
--   runs             sorted set: every run, by when it started
--   workflow-timers  sorted set: when "run:<id>", "wait:<id>:<place>" or "journal:<job>" next needs a look
-- Include: jobs/states, streams/listeners
-- Provides: step, listener
local Run = {}
local RUN_TIMERS = prefix .. 'workflow-timers'
local TALLY = {
  awaiting = 'live', launched = 'live',
  succeeded = 'succeeded', failed = 'failed', expired = 'failed', cancelled = 'cancelled',
}
Run.TALLY = TALLY
local runs, changed, chores_left, working = {}, {}, CHORES_PER_STEP, false

function Run.key(id)
  return prefix .. 'run:' .. id
end

function Run.get(id)
  if runs[id] == nil then
    runs[id] = read_record(Run.key(id), 'record', {id = 'string', todo = 'number', live = 'number'}) or false
  end
  if runs[id] and runs[id].ended and runs[id].ended + runs[id].keep <= now then
    call('UNLINK', Run.key(id))
    call('ZREM', prefix .. 'runs', id)
    call('ZREM', RUN_TIMERS, 'run:' .. id)
    runs[id], changed[id], chores_left = false, nil, chores_left - 1
  end
  return runs[id] or nil
end

-- Marks the run as changed, and works out whether it has ended.
function Run.save(run)
  runs[run.id], changed[run.id] = run, run
  run.ended = run.live + run.todo == 0 and (run.ended or now) or nil
end

local function flush()
  for id, run in pairs(changed) do
    call('HSET', Run.key(id), 'record', cjson.encode(run))
    local timer = run.todo > 0 and now or run.ended and run.ended + run.keep
    if timer then call('ZADD', RUN_TIMERS, int(timer), 'run:' .. id) else call('ZREM', RUN_TIMERS, 'run:' .. id) end
    wake_at(timer or NEVER)
    if run.ended then notify('run:' .. id) end
  end
  changed = {}
end

local function part_of(run, name)
  return call('HGET', Run.key(run.id), name)
end

function Run.step(run, place)
  return readable(part_of(run, 'step:' .. place) or '', {place = 'number'})
end

local function move(run, step, state, failure)
  local from, to = TALLY[step.state], TALLY[state]
  if from then run[from] = run[from] - 1 end
  if to then run[to] = run[to] + 1 end
  if step.state == 'awaiting' then call('ZREM', RUN_TIMERS, 'wait:' .. run.id .. ':' .. step.place) end
  if from == 'failed' then call('HDEL', Run.key(run.id), 'failure:' .. step.place) end
  if to == 'failed' then call('HSET', Run.key(run.id), 'failure:' .. step.place, failure) end
  step.state, step.ended = state, to and to ~= 'live' and now or nil
  call('HSET', Run.key(run.id), 'step:' .. step.place, cjson.encode(step))
  Run.save(run)
end

-- Notes a chore for each of the places that a part lists.
function Run.plan(run, chore, name)
  local chores = readable(part_of(run, name), {}) or {}
  for index, place in ipairs(chores) do chores[index] = chore .. ':' .. place end
  if #chores > 0 then run.todo = call('RPUSH', prefix .. 'chores:' .. run.id, unpack(chores)) end
  Run.save(run)
end

local function launch(run, step)
  local draft = readable(part_of(run, 'draft:' .. step.place), DRAFT)
  if not draft then return move(run, step, 'failed', Job.failure('Damaged', 'the store lost its record')) end
  if step.attempt then draft.attempt, draft.rerun, draft.deadline = step.attempt, true, nil end
  if step.delay then draft.due = step.ready + step.delay end
  draft.deadline = step.deadline and math.min(step.deadline, draft.deadline or NEVER) or draft.deadline
  move(run, step, 'launched')
  Job.launch(draft, step.attempt ~= nil)
end

-- Takes a step whose parents have succeeded as far as it can go now.
local function proceed(run, step)
  if run.stopped then return move(run, step, 'cancelled') end
  local heard = step.wait_for and (tonumber(part_of(run, 'heard:' .. step.wait_for)) or NEVER) or now
  if heard <= now then return launch(run, step) end
  if step.deadline and step.deadline <= now then
    local message = 'the event ' .. step.wait_for .. ' did not come before the deadline'
    return move(run, step, 'expired', Job.failure('Expired', message))
  end
  move(run, step, 'awaiting')
  local timer = math.min(heard, step.deadline or NEVER)
  if timer < NEVER then call('ZADD', RUN_TIMERS, int(timer), 'wait:' .. run.id .. ':' .. step.place) end
  wake_at(timer)
end

local function begin(run, step)
  step.ready = step.ready or now
  if step.lifetime then step.deadline = math.max(now, step.ready + (step.delay or 0)) + step.lifetime end
  proceed(run, step)
end

local function resumable(step)
  return step.state == 'failed' or step.state == 'expired' or step.state == 'cancelled'
end

local function perform(run, chore, step)
  if chore == 'release' then
    if (step.state or 'pending') ~= 'pending' then return end
    step.left = step.left - 1
    if step.left == 0 then begin(run, step) else move(run, step, 'pending') end
  elseif chore == 'retry' then
    if run.stopped or not resumable(step) then return end
    if step.deadline and step.deadline <= now then step.deadline = nil end
    begin(run, step)
  elseif step.state == 'awaiting' then
    proceed(run, step)
  elseif step.state == 'launched' and run.stopped then
    local job = Job.get(run.id .. '-' .. step.place)
    if job then Job.cancel(job) end
  end
end

-- Does as many of the run's chores as this step can afford. The pumps do the rest.
function Run.work(run)
  if working then return end
  working = true
  while run.todo > 0 and chores_left > 0 and not Bytes.over_limit() do
    local chore, place = string.match(call('LPOP', prefix .. 'chores:' .. run.id) or '', '(%a+):(%d+)')
    local step = chore and Run.step(run, place)
    if step then perform(run, chore, step) else note_damage() end
    run.todo, chores_left = run.todo - 1, chores_left - 1
    Run.save(run)
  end
  working = false
end

-- A journal stays while its job has a record, or an owner that could run it again.
local function review_journal(name)
  local about = read_record(prefix .. name, '', {}) or {}
  local owner = about.owner and Owners[about.owner.kind]
  if about.job and (Job.get(about.job) or (owner and owner.remembers and owner.remembers(about.owner))) then
    call('ZADD', RUN_TIMERS, int(now + about.keep), name)
  else
    call('UNLINK', prefix .. name)
    call('ZREM', RUN_TIMERS, name)
  end
end

table.insert(at_commit, flush)

table.insert(Tickers, function()
  flush()
  local _, next_time = first(RUN_TIMERS)
  if not next_time or next_time > now then return next_time or NEVER end
  for _, name in ipairs(due_in(RUN_TIMERS, CHORES_PER_STEP)) do
    if chores_left <= 0 or Bytes.over_limit() then break end
    local kind, id, place = string.match(name, '^(%a+):([^:]*):?(%d*)')
    local run = kind ~= 'journal' and Run.get(id)
    local step = run and kind == 'wait' and Run.step(run, place)
    if kind == 'journal' then
      review_journal(name)
    elseif run and kind == 'run' then
      Run.work(run)
    elseif step and step.state == 'awaiting' then
      proceed(run, step)
    else
      call('ZREM', RUN_TIMERS, name)
    end
    chores_left = chores_left - 1
  end
  flush()
  return select(2, first(RUN_TIMERS)) or NEVER
end)

table.insert(Purgers, function()
  local due = due_in(RUN_TIMERS, CHORES_PER_STEP)
  for _, name in ipairs(due) do
    local kind, id = string.match(name, '^(%a+):([^:]*)')
    if kind == 'journal' then review_journal(name) elseif not Run.get(id) then call('ZREM', RUN_TIMERS, name) end
  end
  return #due > 0 and not call('ZSCORE', RUN_TIMERS, due[#due])
end)

-- Of several events of one type, the run keeps the first to come due.
table.insert(Listeners, function(event)
  local run = event.correlation_id and Run.get(event.correlation_id)
  if not run or not part_of(run, 'waiters:' .. event.type) then return end
  if (tonumber(part_of(run, 'heard:' .. event.type)) or NEVER) <= event.due then return end
  call('HSET', Run.key(run.id), 'heard:' .. event.type, int(event.due), 'event:' .. event.type, event.json)
  if run.ended then return end
  Run.plan(run, 'review', 'waiters:' .. event.type)
  Run.work(run)
end)

Owners.step = {}

function Owners.step.ended(job, value, failure)
  local run = Run.get(job.owner.id)
  local step = run and Run.step(run, job.owner.place)
  if not step or step.state ~= 'launched' then return end
  -- A job that succeeded may have returned what cannot be kept.
  local state = job.state == 'succeeded' and failure and 'failed' or job.state
  step.attempt = job.attempt + 1
  move(run, step, state, failure or Job.failure('Failed', 'its host gave no reason'))
  if state ~= 'succeeded' then return end
  call('HSET', Run.key(run.id), 'result:' .. step.place, value or 'null')
  call('HDEL', Run.key(run.id), 'draft:' .. step.place)
  Run.plan(run, 'release', 'below:' .. step.place)
  Run.work(run)
end

function Owners.step.allows(job)
  job.redelivers = true  -- a run outlives its workers; said at each start, since a host's retry resets it
  return not (Run.get(job.owner.id) or {}).stopped
end

function Owners.step.reopen(job)
  local run = Run.get(job.owner.id)
  local step = run and Run.step(run, job.owner.place)
  if not step or not resumable(step) then return false end
  move(run, step, 'launched')
  return true
end

function Owners.step.remembers(owner)
  return Run.get(owner.id) ~= nil
end
