-- Finds the running jobs that were taken a moment ago under a token. Theirs are among the newest leases.
-- Request: token, budget. Result: their ids.
local found = {}
for _, id in ipairs(call('ZREVRANGEBYSCORE', prefix .. 'timers', int(now + request.lease), now_text, 'LIMIT', 0, request.budget)) do
  local job = Job.get(id)
  if job and job.state == 'running' and job.token == request.token then table.insert(found, id) end
end
return found
