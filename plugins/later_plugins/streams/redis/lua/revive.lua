-- Takes events off the dead list, to be delivered afresh or discarded. Request: stream, group, offsets, discard.
-- Include: groups
-- Full Redis: decides
if request.discard then allow_if_full() else refuse_if_full() end
local stream = Log.get(request.stream)
local group, count = Group.get(stream, request.group), 0
if not group then return 0 end
for _, offset in ipairs(request.offsets) do
  if call('ZREMRANGEBYSCORE', Group.key(stream, group, 'dead'), int(offset), int(offset)) > 0 then
    count = count + 1
    if request.discard then
      call('HDEL', Group.key(stream, group, 'copies'), int(offset))
    else
      Group.hold(stream, group, offset, offset, 0, now, true)
    end
  end
end
Group.save(stream, group)
Log.notify(stream)
return count
