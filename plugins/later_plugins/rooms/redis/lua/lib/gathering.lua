-- The limit on which the items of @coalesce gather. rooms/engine/gathering.py is the same, and explains it.
-- Include: jobs/records, records
local Gathering = {}

function Gathering.is_unsorted(limit)
  return string.sub(limit.id, -2) == ':?'
end

-- When the limit lets a call go.
function Gathering.ready(limit, rule, job)
  local leader = limit.probe and limit.probe ~= job.id and Job.get(limit.probe)
  -- So that one whose record is lost holds it no longer.
  if leader and leader.lease_ends then return math.max(leader.lease_ends, now + 1000) end
  if limit.waiting >= rule.size or Gathering.is_unsorted(limit) then return now end
  return (select(2, first(prefix .. 'parked:' .. limit.id)) or now) + rule.wait
end

-- An item may fill its gathering, or be older than the rest.
function Gathering.note_parked(limit, since)
  local wakes = since < now
  for _, rule in ipairs(Limit.rules(limit)) do wakes = wakes or limit.waiting == rule.size end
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
function Gathering.release_followers(leader, unstarted)
  local ids, token = leader.followers, (leader.token or '') .. '+' .. leader.id
  leader.followers = nil
  for _, id in ipairs(ids) do
    local job = Job.get(id)
    if job and job.state == 'running' and job.token == token then
      job.lost_token = not unstarted and token or nil
      Job.complete({
        id = id, token = token, state = unstarted and 'returned' or 'lost', unstarted = unstarted,
        detail = unstarted and 'handed back before it began' or nil,
      })
    end
  end
end
