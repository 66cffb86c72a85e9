-- Checks a batch's record, and looks for the traces of a page of its members.
-- Request: id, start, count. Reply: see RepairStore.members in repair/store.py.
-- Include: findings, batches/steering
-- Full Redis: frees
local batch, reply = Batch.get(request.id), {found = found, traceless = 0, gone = {}}
if not batch then
  local lost = {id = request.id}
  local remains = call('ZSCORE', prefix .. 'batches', lost.id)
    or call('EXISTS', Batch.key(lost), Batch.key(lost, 'order')) > 0
  if remains and finds('batch', lost.id) then Batch.delete(lost) end
  return reply
end
if request.repair and not call('ZSCORE', prefix .. 'batches', batch.id) then
  batch.timer = nil
  Batch.save(batch)
end
if batch.done then return reply end

local stop = request.start + request.count
for _, key in ipairs(call('LRANGE', Batch.key(batch, 'order'), request.start, stop - 1)) do
  if call('HEXISTS', Batch.key(batch, 'results'), key) + call('HEXISTS', Batch.key(batch, 'errors'), key) == 0 then
    local child_id = call('HGET', Batch.key(batch, 'children'), key)
    local member, ended
    if child_id then
      member = Batch.get(child_id)
      member = member and parent_of(member) == batch and member
      ended = member and member.counted
    else
      member = Job.get(call('HGET', Batch.key(batch, 'keys'), key) or key)
      member = member and member.owner and member.owner.uid == batch.uid and member
      ended = member and ENDED[member.state]
    end
    if ended or not member then reply.traceless = reply.traceless + 1 end
    if not member then table.insert(reply.gone, key) end
  end
end
reply.next = stop < batch.total and stop or nil
return reply
