-- What is done to a batch as a whole.
-- Include: counting
-- Provides: member, callback
table.insert(Tickers, function() return Batch.work() end)
table.insert(Purgers, function(budget)
  local deleted = 0
  for _, id in ipairs(due_in(prefix .. 'batches', budget)) do deleted = deleted + (Batch.indexed(id) and 0 or 1) end
  return deleted > 0
end)

local CALLBACKS = {'on_complete', 'on_success'}

function Batch.delete(batch)
  call('UNLINK', Batch.key(batch))
  for _, part in ipairs({'results', 'errors', 'order', 'reruns', 'keys', 'children'}) do
    call('UNLINK', Batch.key(batch, part))
  end
  call('ZREM', prefix .. 'batches', batch.id)
  batches[batch.id], changed_batches[batch.id] = false, nil
end

-- Whether a member that has no key is filed under this name.
function Batch.has_id(batch, name)
  local job = Job.get(name)
  if job then return job.owner and job.owner.kind == 'member' and job.owner.uid == batch.uid and not job.owner.key end
  return call('HEXISTS', Batch.key(batch, 'results'), name) + call('HEXISTS', Batch.key(batch, 'errors'), name) > 0
end

function Batch.launch_callback(batch, name)
  local stored = call('HGET', Batch.key(batch), name)
  batch.failed_callbacks[name] = nil
  if not stored then return end
  local draft = readable(stored, DRAFT)
  if not draft then
    batch.failed_callbacks[name] = true
    return
  end
  batch.launched = batch.launched + 1
  draft.id = batch.uid .. '-' .. batch.launched
  draft.owner = {kind = 'callback', id = batch.id, uid = batch.uid, key = name}
  Job.launch(draft)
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
      Batch.launch_callback(batch, name)
      count = count + 1
    end
  end
  return count
end

function Batch.forget_failure(batch, key)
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
    local draft = read_record(Batch.key(batch, 'reruns'), key, DRAFT)
    if draft and Batch.forget_failure(batch, key) then Job.launch(draft, true) end
  end
end

-- Does a bounded share of the sweeps and expiries that are due, and returns when there is more.
function Batch.work()
  Batch.flush()
  local budget = MEMBERS_PER_TICK
  for _, id in ipairs(due_in(prefix .. 'batches', BATCHES_PER_TICK)) do
    if Bytes.over_limit() then break end
    local batch = Batch.indexed(id)
    local sweep = batch and batch.sweep
    if sweep and budget > 0 then
      local stop = math.min(sweep.next + budget, sweep.stop)
      for number, key in ipairs(stop > 0 and call('LRANGE', Batch.key(batch, 'order'), sweep.next, stop - 1) or {}) do
        if Bytes.over_limit() then
          stop = sweep.next + number - 1
          break
        end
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
