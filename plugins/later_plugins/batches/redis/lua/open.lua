-- Opens a batch, or opens it again to resume filling it. A new one opened by a member is a child of the member's batch.
-- Request: batch (a new record), options and callbacks (those given), opener (a member's id).
-- Reply: opened (child, or a refusal: depth, taken or stopped).
-- Include: steering
local batch = Batch.get(request.batch.id)
local opener = request.opener and Job.get(request.opener)
local parent = opener and opener.owner and Batch.get(opener.owner.id, opener.owner.uid)

if not batch then
  batch = request.batch
  Batch.delete(batch)  -- whatever an earlier one left, if it lost its record
  batch.created, batch.failed_callbacks = now, {}
  for _, name in ipairs({'total', 'succeeded', 'failed', 'cancelled', 'largest', 'launched', 'depth'}) do
    batch[name] = 0
  end
  if parent then
    if parent.depth >= MOST_DEPTH then return {opened = 'depth'} end
    if call('HEXISTS', Batch.key(parent, 'keys'), batch.name) == 1 or Batch.has_id(parent, batch.name)
      or call('HSETNX', Batch.key(parent, 'children'), batch.name, batch.id) == 0 then return {opened = 'taken'} end
    Batch.reopen(parent, true)
    call('RPUSH', Batch.key(parent, 'order'), batch.name)
    parent.total = parent.total + 1
    batch.parent, batch.depth, batch.stopped = {id = parent.id, uid = parent.uid}, parent.depth + 1, parent.stopped
  end
end
local is_child = parent and parent_of(batch) == parent
-- A member that runs on after its own batch was stopped is left to end in peace.
if batch.stopped and not (is_child and parent.stopped) then return {opened = 'stopped'} end
if is_child then
  local opened = {batch.id}
  for _, id in ipairs(opener.opened or {}) do
    if id ~= batch.id and (Batch.get(id) or {}).open then table.insert(opened, id) end
  end
  opener.opened = opened
  Job.save(opener)
end
for name, value in pairs(request.options) do batch[name] = value end
for name, draft in pairs(request.callbacks) do call('HSET', Batch.key(batch), name, draft) end
Batch.hold_open(batch)
return {opened = is_child and 'child' or nil}
