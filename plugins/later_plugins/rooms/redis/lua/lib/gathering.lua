-- The limit on which the items of @coalesce gather. rooms/engine/gathering.py is the same, and explains it.
-- Include: jobs/records, records
local Gathering = {}

function Gathering.is_unsorted(limit)
  return string.sub(limit.id, -2) == ':?'
end

-- How many items could share a call with this one. It is exact only where that is `size`.
local function count_with(limit, job, size)
  if limit.waiting < size or not job.parked then return limit.waiting end
  local ids = {}
  for at, need in ipairs(job.needs) do ids[at] = need.limit end
  local route = job.set_aside and job.route .. '\n' .. job.task or job.route
  return call('ZCARD', prefix .. 'lanes:=' .. table.concat(ids, ',') .. '\n' .. route)
end

-- When the limit lets a call go. A call is made of one lane, so items on other queues do not count.
function Gathering.ready(limit, rule, job)
  local leader = limit.probe and limit.probe ~= job.id and Job.get(limit.probe)
  -- So that one whose record is lost holds it no longer.
  if leader and leader.lease_ends then return math.max(leader.lease_ends, now + 1000) end
  if Gathering.is_unsorted(limit) or count_with(limit, job, rule.size) >= rule.size then return now end
  local oldest, since = first(prefix .. 'parked:' .. limit.id)
  oldest = oldest and Job.get(oldest)
  if job.gathered and oldest and oldest.route ~= job.route then since = job.gathered end
  return (since or now) + rule.wait
end

-- An item may fill its lane, or be older than the rest.
function Gathering.note_parked(limit, job)
  local wakes = job.gathered < now
  for _, rule in ipairs(next(limit.routes) and Limit.rules(limit) or {}) do
    wakes = wakes or (rule.size and count_with(limit, job, rule.size) == rule.size)
  end
  if wakes then Limit.wake_lines(limit) end
end

-- Whether it follows a leader whose record has been lost.
function Gathering.is_orphan(job)
  if job.lease_ends ~= NEVER then return false end
  local token, id = string.match(job.token or '', '^(.-)%+(.*)$')
  local leader = id and Job.get(id)
  return not (leader and leader.state == 'running' and leader.token == token)
end

-- The leader's attempt is over. Those of which nothing was heard are lost, unless the call never began.
-- A step loses only so many. The next one inherits the rest, with a lease that has run out.
function Gathering.release_followers(leader, unstarted)
  local ids, token, left = leader.followers, leader.token or '', ITEMS_PER_STEP
  if not string.find(token, '+', 1, true) then token = token .. '+' .. leader.id end
  leader.followers = nil
  for at, id in ipairs(ids) do
    local job = Job.get(id)
    if job and job.state == 'running' and job.token == token then
      if left <= 0 and not unstarted then
        local rest = {}
        for index = at + 1, #ids do rest[index - at] = ids[index] end
        job.followers, job.lease, job.lease_ends, job.graced = rest[1] and rest or nil, leader.lease or 0, now, true
        return Job.save(job)
      end
      -- So that a step does not go on to lose many more calls.
      left, Bytes.handled = left - 1, Bytes.handled + math.ceil(MOST_BYTES / ITEMS_PER_STEP)
      job.lost_token = not unstarted and token or nil
      Job.complete({
        id = id, token = token, state = unstarted and 'returned' or 'lost', unstarted = unstarted,
        detail = unstarted and 'handed back before it began' or nil,
      })
    end
  end
end
