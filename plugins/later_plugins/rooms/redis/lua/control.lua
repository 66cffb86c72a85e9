-- Changes a room, or one limit of it, at run time.
-- Request: room, limit (optional), and one of: pause or refuse (milliseconds), resume, override, reset.
-- Include: jobs/allowance, due
-- Full Redis: decides
if request.limit and not (request.resume or request.reset) then  -- it may make a record for each of many keys
  draw_on_allowance()
  Bytes.add(500)
else
  allow_if_full()
end
local room = Room.get(request.room)
local target = request.limit and Limit.get(request.limit) or room
if request.pause then target.paused = math.max(target.paused or 0, math.min(now + request.pause, NEVER)) end
if request.refuse then
  Alerts.pause(request.limit or room.name .. ':', target.refused, now + request.refuse)
  target.refused = math.max(target.refused or 0, now + request.refuse)
end
if request.resume then target.paused, target.refused, target.failures, target.open = nil, nil, nil, nil end
if request.reset then target.override, target.adapted = nil, nil end
if request.override then
  target.override = target.override or {}
  for name, value in pairs(request.override) do target.override[name] = value end
end

if request.limit then return Limit.wake_lines(target) end
if request.resume then room.resumes = room.resumes + 1 end
if request.reset then room.resets = room.resets + 1 end
Room.save(room)
if not (request.pause or request.refuse) then Room.rescan(room) end
