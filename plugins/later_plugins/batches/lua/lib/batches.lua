-- Batches, as owners of their members and callbacks. batches/sqlite/batches.py is the same, and names the fields.
--   batch:<id>            hash: record, and the drafts on_complete and on_success
--   batch:<id>:results    hash: key -> JSON value        batch:<id>:errors  hash: key -> JSON failure
--   batch:<id>:order      list of keys, as added         batch:<id>:reruns  hash: key -> draft of a failed member
--   batch:<id>:keys       hash: a given key -> job id    batch:<id>:children  hash: key -> a child batch's id
--   batches               sorted set: when each next needs a look
local Batch = {}
local OPEN_FOR, SWEEP, CALLBACKS = 86400000, 200, {'on_complete', 'on_success'}
local batches, changed_batches = {}, {}

function Batch.key(batch, part)
  return prefix .. 'batch:' .. batch.id .. (part and ':' .. part or '')
end

function Batch.delete(batch)
  call('UNLINK', Batch.key(batch))
  for _, part in ipairs({'results', 'errors', 'order', 'reruns', 'keys', 'children'}) do
    call('UNLINK', Batch.key(batch, part))
  end
  call('ZREM', prefix .. 'batches', batch.id)
  batches[batch.id], changed_batches[batch.id] = false, nil
end

-- With `uid`, only the very batch that was meant, not a later one of the same id.
function Batch.get(id, uid)
  if batches[id] == nil then
    local stored = call('HGET', Batch.key({id = id}), 'record')
    batches[id] = stored and cjson.decode(stored) or false
  end
  if batches[id] and batches[id].done and batches[id].expires <= now then Batch.delete(batches[id]) end
  local batch = batches[id]
  return batch and (not uid or batch.uid == uid) and batch or nil
end

function Batch.save(batch)
  batches[batch.id], changed_batches[batch.id] = batch, batch
end

function Batch.flush()
  for id, batch in pairs(changed_batches) do
    local timer = batch.sweep and now or (batch.open or batch.done) and batch.expires or NEVER
    if timer ~= batch.timer then call('ZADD', prefix .. 'batches', int(timer), id) end
    batch.timer = timer
    wake_at(timer)
    call('HSET', Batch.key(batch), 'record', cjson.encode(batch))
  end
  changed_batches = {}
end

table.insert(at_commit, Batch.flush)

local function parent_of(batch)
  return batch.parent and Batch.get(batch.parent.id, batch.parent.uid)
end

local function launch_callback(batch, name)
  local stored = call('HGET', Batch.key(batch), name)
  batch.failed_callbacks[name] = nil
  if not stored then return end
  local draft = cjson.decode(stored)
  batch.launched = batch.launched + 1
  draft.id = batch.uid .. '-' .. batch.launched
  draft.owner = {kind = 'callback', id = batch.id, uid = batch.uid, key = name}
  Job.launch(draft)
end

-- Counts one member's end. `failure` decides, since a member that succeeded may have returned what cannot be kept.
function Batch.count(batch, key, state, value, failure)
  state = state == 'cancelled' and state or failure and 'failed' or 'succeeded'
  batch[state] = batch[state] + 1
  local part, text = state == 'failed' and 'errors' or 'results', state == 'failed' and failure or value
  if text then
    call('HSET', Batch.key(batch, part), key, text)
    batch.largest = math.max(batch.largest, #text)
  end
  if state == 'failed' and batch.max_failures and batch.failed > batch.max_failures then Batch.stop(batch, true) end
  Batch.settle(batch)
  return state
end

-- Ends the batch if it is closed and every member has ended.
function Batch.settle(batch)
  Batch.save(batch)
  if batch.done or batch.open or batch.sweep or batch.succeeded + batch.failed + batch.cancelled < batch.total then
    return
  end
  batch.done, batch.read, batch.expires = true, nil, now + batch.keep_unread
  local failure = batch.aborted and Job.failure('BatchAborted', batch.aborted)
    or batch.failed > 0 and Job.failure('BatchFailed', batch.failed .. ' of its ' .. batch.total .. ' members failed')
    or nil
  local state = failure and 'failed' or (batch.stopped or batch.cancelled > 0) and 'cancelled' or 'succeeded'
  if not batch.announced then
    batch.announced, batch.failed_callbacks = true, {}
    launch_callback(batch, 'on_complete')
    if state == 'succeeded' then launch_callback(batch, 'on_success') end
  end
  local parent = parent_of(batch)
  if batch.aborted and batch.excused and batch.failed == 0 then state, failure = 'succeeded', nil end
  if parent then batch.counted = Batch.count(parent, batch.name, state, nil, failure) end
  ring('batch:' .. batch.id)
end

-- Makes an ended batch, and those above it, unfinished again. If it `changes`, its callbacks run again.
function Batch.reopen(batch, changes)
  local parent = parent_of(batch)
  if parent and batch.counted then
    parent[batch.counted], batch.counted = parent[batch.counted] - 1, nil
    call('HDEL', Batch.key(parent, 'errors'), batch.name)
  end
  if parent and (batch.done or (changes and batch.announced)) then Batch.reopen(parent, changes) end
  batch.done = nil
  if changes then batch.announced = nil end
  Batch.save(batch)
end

function Batch.hold_open(batch)
  Batch.reopen(batch)
  batch.open, batch.expires, batch.excused = true, now + OPEN_FOR, nil
end

-- Closes the block. `aborted` says why it did not run to its end.
function Batch.close(batch, aborted)
  if batch.aborted and not aborted then Batch.reopen(batch, true) end
  batch.open, batch.aborted = nil, aborted
  Batch.settle(batch)
end

-- Cancels what has not started. Until the sweep reaches them, members are refused at their start.
function Batch.stop(batch, leave_open)
  if batch.done then return end
  if not batch.stopped then batch.stopped, batch.sweep = true, {kind = 'cancel', next = 0, stop = batch.total} end
  if not leave_open then batch.open = nil end
  Batch.save(batch)
end

-- Starts the rerun of failed members, or else of failed callbacks. Returns how many there are.
function Batch.retry(batch)
  Batch.save(batch)
  if batch.failed > 0 then
    Batch.reopen(batch, call('EXISTS', Batch.key(batch, 'reruns')) == 1)
    batch.stopped, batch.sweep = nil, {kind = 'retry', next = 0, stop = batch.total}
    return batch.failed
  end
  local count = 0
  for _, name in ipairs(CALLBACKS) do
    if batch.failed_callbacks[name] then
      launch_callback(batch, name)
      count = count + 1
    end
  end
  return count
end

local function forget_failure(batch, key)
  if call('HDEL', Batch.key(batch, 'errors'), key) == 0 then return false end
  call('HDEL', Batch.key(batch, 'reruns'), key)
  batch.failed = batch.failed - 1
  Batch.reopen(batch, true)
  return true
end

local function sweep_member(batch, kind, key)
  local child_id = call('HGET', Batch.key(batch, 'children'), key)
  if child_id then
    local child = Batch.get(child_id)
    if not child or parent_of(child) ~= batch then return end
    if kind == 'cancel' then return Batch.stop(child) end
    if child.counted ~= 'failed' then return end
    child.excused = true
    Batch.reopen(child)
    Batch.retry(child)
    Batch.settle(child)
  elseif kind == 'cancel' then
    local job = Job.get(call('HGET', Batch.key(batch, 'keys'), key) or key)
    if job and job.owner and job.owner.uid == batch.uid then Job.cancel(job) end
  else
    local draft = call('HGET', Batch.key(batch, 'reruns'), key)
    if draft and forget_failure(batch, key) then Job.rerun(cjson.decode(draft)) end
  end
end

-- Does a bounded share of the sweeps and expiries that are due, and returns when there is more.
function Batch.work()
  Batch.flush()
  local budget = SWEEP
  for _, id in ipairs(due_in(prefix .. 'batches', 20)) do
    local batch = Batch.get(id)
    local sweep = batch and batch.sweep
    if sweep and budget > 0 then
      local stop = math.min(sweep.next + budget, sweep.stop)
      for _, key in ipairs(stop > 0 and call('LRANGE', Batch.key(batch, 'order'), sweep.next, stop - 1) or {}) do
        if batch.sweep == sweep then sweep_member(batch, sweep.kind, key) end
      end
      budget, sweep.next = budget - (stop - sweep.next), stop
      if batch.sweep == sweep and stop == sweep.stop then batch.sweep = nil end
      Batch.settle(batch)
    elseif batch and batch.open and batch.expires <= now then
      Batch.close(batch, 'it was left open for a day')
    end
  end
  Batch.flush()
  return select(2, first(prefix .. 'batches')) or NEVER
end

table.insert(Tickers, Batch.work)

Owners.member = {}

function Owners.member.ended(job, value, failure)
  for _, id in ipairs(job.opened or {}) do
    local child = Batch.get(id)
    if child and child.open then
      child.excused = job.state == 'succeeded'
      Batch.close(child, 'its block did not run to the end')
    end
  end
  local batch, key = Batch.get(job.owner.id, job.owner.uid), job.owner.key or job.id
  if not batch then return end
  if failure and job.state ~= 'cancelled' then
    call('HSET', Batch.key(batch, 'reruns'), key, cjson.encode(Job.redraft(job)))
  end
  Batch.count(batch, key, job.state, value, failure)
end

function Owners.member.allows(job)
  local batch = Batch.get(job.owner.id, job.owner.uid)
  while batch and not batch.stopped do batch = parent_of(batch) end
  -- A parent stopped by max_failures does not stop a child that was retried since.
  return not batch or (batch.id ~= job.owner.id and not batch.sweep)
end

function Owners.member.reopen(job)
  local batch = Batch.get(job.owner.id, job.owner.uid)
  if not batch or not forget_failure(batch, job.owner.key or job.id) then return false end
  if not batch.sweep then batch.stopped = nil end
  return true
end

function Owners.member.remembers(owner)
  return Batch.get(owner.id, owner.uid) ~= nil
end

Owners.callback = {}

function Owners.callback.ended(job)
  local batch = Batch.get(job.owner.id, job.owner.uid)
  if not batch then return end
  batch.failed_callbacks[job.owner.key] = (job.state == 'failed' or job.state == 'expired') or nil
  Batch.save(batch)
end
