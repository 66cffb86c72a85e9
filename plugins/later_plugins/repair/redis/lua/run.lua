-- Checks a run. A step that has lost its record or its job fails, and the run's counts are made again.
-- Request: id.
-- Include: findings, workflows/workflows
-- Full Redis: frees
local run, key, chores = Run.get(request.id), Run.key(request.id), prefix .. 'chores:' .. request.id
if not run then
  if (call('EXISTS', key) == 1 or call('ZSCORE', prefix .. 'runs', request.id)) and finds('run', request.id) then
    call('UNLINK', key, chores)
    call('ZREM', prefix .. 'runs', request.id)
  end
  return found
end

local counts, lost = {live = 0, succeeded = 0, failed = 0, cancelled = 0, todo = call('LLEN', chores)}, false
for place = 0, run.total - 1 do
  local step = Run.step(run, place)
  local job = step and step.state == 'launched' and Job.get(run.id .. '-' .. place)
  if not step or (step.state == 'launched' and (not job or ENDED[job.state])) then
    if not step and request.repair then call('HDEL', key, 'draft:' .. place) end  -- a retry could not know its parents
    step, lost = step or {place = place, left = 0}, true
    step.state, step.ended = 'failed', now
    if request.repair then call('HSET', key, 'step:' .. place, cjson.encode(step), 'failure:' .. place, LOST_RECORD) end
  end
  local tally = Run.TALLY[step.state]
  if tally then counts[tally] = counts[tally] + 1 end
end
for name, count in pairs(counts) do lost = lost or run[name] ~= count end
if lost and finds('step', run.id) then
  for name, count in pairs(counts) do run[name] = count end
  Run.save(run)
end
return found
