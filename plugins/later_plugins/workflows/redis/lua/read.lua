-- Reads a run's record, and the first few of the named parts.
-- Request: id, names, most (bytes, after which it stops). Reply: nothing for no such run, else record and parts.
-- Include: workflows
-- Full Redis: reads
local run = Run.get(request.id)
if not run then return nil end
local parts, size = {}, 0
for index, name in ipairs(request.names) do
  local place = string.match(name, '^job:(%d+)$')
  local job = place and Job.get(run.id .. '-' .. place)
  parts[index] = job and job.state or call('HGET', Run.key(run.id), name) or ''
  size = size + #parts[index]
  if size > request.most then break end
end
return {record = run, parts = parts}
