-- Batches, as owners of their members and callbacks. batches/engine/batches.py is the same, and names the fields.
--   batch:<id>            hash: record, and the drafts on_complete and on_success
--   batch:<id>:results    hash: key -> JSON value        batch:<id>:errors  hash: key -> JSON failure
--   batch:<id>:order      list of keys, as added         batch:<id>:reruns  hash: key -> draft of a failed member
--   batch:<id>:keys       hash: a given key -> job id    batch:<id>:children  hash: key -> a child batch's id
--   batches               sorted set: when each next needs a look
-- Include: jobs/states
local Batch = {}
local batches, changed_batches = {}, {}

function Batch.key(batch, part)
  return prefix .. 'batch:' .. batch.id .. (part and ':' .. part or '')
end

-- With `uid`, only the very batch that was meant, not a later one of the same id.
function Batch.get(id, uid)
  if batches[id] == nil then
    local shape = {id = 'string', uid = 'string', total = 'number'}
    batches[id] = read_record(Batch.key({id = id}), 'record', shape) or false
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

table.insert(at_commit, function() Batch.flush() end)

local function parent_of(batch)
  return batch.parent and Batch.get(batch.parent.id, batch.parent.uid)
end

-- The batch that the index `batches` names. What is left of one that has lost its record is deleted.
function Batch.indexed(id)
  local batch = Batch.get(id)
  if not batch and call('ZSCORE', prefix .. 'batches', id) then
    Batch.delete({id = id})
    note_damage()
  end
  return batch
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
    Batch.launch_callback(batch, 'on_complete')
    if state == 'succeeded' then Batch.launch_callback(batch, 'on_success') end
  end
  local parent = parent_of(batch)
  if batch.aborted and batch.excused and batch.failed == 0 then state, failure = 'succeeded', nil end
  if parent then batch.counted = Batch.count(parent, batch.name, state, nil, failure) end
  notify('batch:' .. batch.id)
end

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

function Owners.member.reopen(job, late)
  local batch = Batch.get(job.owner.id, job.owner.uid)
  if not batch or not Batch.forget_failure(batch, job.owner.key or job.id) then return false end
  -- A late success lifts only the stop that its own failure caused, and never a cancel.
  if not batch.sweep and (not late or batch.failed == batch.max_failures) then batch.stopped = nil end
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
  if batch.done and batch.failed_callbacks[job.owner.key] then  -- it may have read the results before it failed
    batch.expires = math.max(batch.expires, now + batch.keep_unread)
  end
  Batch.save(batch)
end
