-- Counts the jobs of each kind.
-- Request: states. Reply: {state, kind, size} of each set that has a job.
-- Full Redis: reads
local found = {}
for _, kind in ipairs(call('SMEMBERS', prefix .. 'jobs:kinds')) do
  for _, state in ipairs(request.states) do
    local size = call('ZCARD', prefix .. 'index:' .. state .. ':' .. kind)
    if size > 0 then table.insert(found, {state, kind, size}) end
  end
end
return found
