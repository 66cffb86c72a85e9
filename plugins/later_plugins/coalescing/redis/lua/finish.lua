-- Records how a leader's followers ended, each unless it has moved on.
-- Request: id, token, completions. Result: how many of them it came to.
-- Include: leader
-- Full Redis: decides
draw_on_allowance(true)
local done = 0
for _, completion in ipairs(request.completions) do
  Job.complete(completion)
  done = done + 1
  if Bytes.over_limit() then break end
end
local leader = Leader.get()
if leader then Leader.forget(leader, request.completions, done) end
return done
