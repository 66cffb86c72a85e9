-- Acknowledges events, or moves the time at which they come back, or buries them. Only an `ack` counts from a consumer
-- whose events have been delivered again since.
-- Request: stream, group, action (ack, nack, extend or mark_dead), spans ([first, last, deliveries]), delay, reason.
-- Result: how many events it applied to.
-- Include: groups
-- Full Redis: decides
if request.action == 'ack' then allow_if_full() else refuse_if_full() end
local stream = Log.get(request.stream)
local group, action, count = Group.get(stream, request.group), request.action, 0
if not group then return 0 end
for _, span in ipairs(request.spans) do
  for _, run in ipairs(Group.overlapping(stream, group, span[1], span[2], EVENTS_PER_STEP)) do
    local from, to = math.max(span[1], run.first), math.min(span[2], run.last)
    if action == 'ack' or span[3] == 0 or span[3] == run.deliveries then
      count = count + to - from + 1
      if action == 'ack' then
        Group.finish(stream, group, run, from, to)
      elseif action == 'mark_dead' or (action == 'nack' and Group.is_spent(group, run)) then
        Group.mark_dead(stream, group, run, from, to, request.reason)
      else
        Group.cut(stream, group, run, from, to)
        local held_until = now + (request.delay or group.lease or GROUP_LEASE)
        Group.hold(stream, group, from, to, run.deliveries, held_until, run.copied)
      end
    end
  end
end
Group.commit(stream, group)
if action == 'nack' then Log.notify(stream) end
return string.format('%d', count)
