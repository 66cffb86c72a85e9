-- What a step of a check has found: pairs of a kind (see repair/walk.py) and a name.
-- Include: jobs/states
local found = {}

-- Notes some damage, and returns whether to mend it.
local function finds(kind, name)
  table.insert(found, {kind, name})
  return request.repair
end

local LOST_RECORD = Job.failure('Damaged', 'the store lost its record')

-- Whether a job needs a limit, or any limit of a room.
local function need_in(job, scope)
  for _, need in ipairs(job and job.needs or {}) do
    if need.limit == scope or string.match(need.limit, '^[^:]*') == scope then return need end
  end
end
