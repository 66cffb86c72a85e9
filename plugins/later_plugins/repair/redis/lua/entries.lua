-- Checks that some entries of an index of jobs belong there.
-- Request: key, ids.
-- Include: findings, rooms/gate
-- Full Redis: frees
local key, family, name = prefix .. request.key, string.match(request.key, '^(%a+):(.*)$')

local function belongs(job)
  if family == 'jobs' then return (job.delete_at ~= nil) == (name == 'ended') end
  if family == 'index' then return Index.entries(Index.filing(job))[name] end
  if family == 'lanes' then return Lines.holds(name, job) end
  if family == 'parked' then return job.parked and need_in(job, name) end
  return job.list and Job.list_key(job) == key
end

for _, id in ipairs(request.ids) do
  local job = Job.get(id)
  if not (job and belongs(job)) and call('ZSCORE', key, id) and finds(job and 'entry' or 'job', id) then
    call('ZREM', key, id)
  end
end
return found
