-- Makes a leader's start again, at the cost of its whole call. If its rooms lack that, it and its followers go back.
-- Request: id, token, needs. Result: verdict, limit and capacity (that the cost can never fit), must_go_back.
-- Include: leader
-- Full Redis: decides
draw_on_allowance(true)
local leader = Leader.get()
if not leader then return {verdict = Leader.moved_on()} end
local limit, needs = Leader.gathering(leader), request.needs
local probe, followers, gathering = limit.probe, leader.followers, table.remove(needs)
leader.followers = nil
Job.unstart(leader)
local own = leader.needs
leader.needs = needs
local allowed = Gate.allows(leader)
table.insert(needs, gathering)
leader.followers = followers
if not allowed and #(followers or {}) > ITEMS_PER_STEP then
  leader.needs = own
  Job.start(leader, request.token)  -- which holds the lane while they go back
  return {verdict = Job.verdict(leader), must_go_back = true}
end
if not allowed then
  if followers then Gathering.release_followers(leader, true) end
  Job.proceed(leader, 'sent back')
  return {verdict = Leader.verdict(leader)}
end
Job.start(leader, request.token)
limit.probe = probe
local need, capacity = Lines.oversize(leader)
return {verdict = Job.verdict(leader), limit = need and need.limit, capacity = capacity}
