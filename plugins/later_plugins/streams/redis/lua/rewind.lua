-- Moves a group, making it if need be. What is pending or dead from there on is forgotten first, a page a step, with
-- the position following, so that a step never leaves an event behind it. Request: stream, defaults, group, to.
-- Result: the position, and whether there is more to do.
-- Include: groups
local stream = Log.open(request.stream, request.defaults)
local group = Group.join(stream, request.group, {only_if_new = true})
local to = math.min(math.max(request.to, stream.first), stream.next)
local reach = math.max(to, group.position - EVENTS_PER_STEP)
local dead = Group.key(stream, group, 'dead')
if #Group.overlapping(stream, group, to, stream.next, 1) + call('ZCOUNT', dead, int(to), '+inf') == 0 then
  reach = to
end
for _, run in ipairs(Group.overlapping(stream, group, reach, stream.next, EVENTS_PER_STEP)) do
  Group.finish(stream, group, run, math.max(run.first, reach), run.last)
end
for _, death in ipairs(call('ZRANGEBYSCORE', dead, int(reach), '+inf')) do
  call('ZREM', dead, death)
  call('HDEL', Group.key(stream, group, 'copies'), int(cjson.decode(death)[1]))
end
group.position, group.missed = reach, 0
Group.commit(stream, group)
Log.notify(stream)
return {reach, reach > to}
