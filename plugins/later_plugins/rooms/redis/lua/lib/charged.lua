-- The charge that a reply or a refusal is about.
-- Include: jobs/records

local function charged_job(id, token)
  local job = id ~= '' and Job.get(id)
  return job and job.charged and job.token == token and job
end

-- A need with the number of its charge, and when that was made. It is on a receipt, or in the running job.
local function as_charged(job, given)
  if given.started then return given, given.started end
  for _, need in ipairs(job and job.needs or {}) do
    if need.limit == given.limit then return need, job.charged end
  end
  return {limit = given.limit, cost = given.cost}
end
