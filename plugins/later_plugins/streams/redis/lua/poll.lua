-- Says when each subscription has something to take, having first declared those that come with a setup.
-- Request: subscriptions ({stream, defaults, group, setup}). Result: milliseconds for each, or -1 for never.
-- Include: groups
-- Full Redis: decides
local waits = {}
for index, wanted in ipairs(request.subscriptions) do
  if wanted.setup then refuse_if_full() end
  local stream = wanted.setup and Log.open(wanted.stream, wanted.defaults) or Log.get(wanted.stream)
  local group = wanted.setup and Group.join(stream, wanted.group, wanted.setup) or Group.get(stream, wanted.group)
  waits[index] = not group and 0 or Group.wait(stream, group) or -1
end
return waits
