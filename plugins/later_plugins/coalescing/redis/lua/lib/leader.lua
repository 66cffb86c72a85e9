-- The job that leads a coalesced call. coalescing/engine/steps.py is the same.
-- Every request that reaches this library carries the leader's `id` and `token`.
-- Include: jobs/states, jobs/allowance, rooms/gate
local Leader = {}
local FOLLOWER_TOKEN = request.token .. '+' .. request.id

-- Nothing, unless it still runs under its token.
function Leader.get()
  local job = Job.get(request.id)
  return job and job.state == 'running' and job.token == request.token and job or nil
end

function Leader.moved_on()
  local job = Job.get(request.id)
  return {action = 'drop', state = job and job.state or ''}
end

function Leader.verdict(job)
  return ENDED[job.state] and Job.drop_verdict(job) or Job.verdict(job)
end

function Leader.gathering(job)
  return Limit.get(job.needs[#job.needs].limit)
end

-- Takes the first `count` of `items` off its followers.
function Leader.forget(job, items, count)
  local gone, left = {}, {}
  for index = 1, count do gone[items[index].id] = true end
  for _, id in ipairs(job.followers or {}) do
    if not gone[id] then table.insert(left, id) end
  end
  job.followers = left[1] and left or nil
  Job.save(job)
end
