-- Records how a leader's followers ended, each unless it has moved on.
-- Request: id, token, completions. Result: how many of them it came to.
-- Include: leader
-- Full Redis: decides
draw_on_allowance(true)
local done, served = 0, nil
for _, completion in ipairs(request.completions) do
  Job.complete(completion)
  done, served = done + 1, served or completion.state == 'succeeded' or nil
  if Bytes.over_limit() then break end
end
local leader = Leader.get()
if leader then
  leader.served = leader.served or served
  Leader.forget(leader, request.completions, done)
end
return done
