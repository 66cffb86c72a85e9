-- The pump's step: does what is due, then takes jobs to publish.
-- Request: claim (the pump's broker), pump, budget, sleep (its longest). Result: milliseconds until the next is due.
local next_time = Job.tick(request.budget)
local outbox = prefix .. 'outbox:' .. request.claim
local taken = call('ZRANGE', outbox, 0, request.budget - 1)
for _, id in ipairs(taken) do
  call('ZREM', outbox, id)
  local job = Job.get(id)
  if Outbox.wants(job) then Outbox.claim(job) end
end
if #taken == request.budget then next_time = now end
call('HSET', meta, 'wake', int(math.min(next_time, now + request.sleep)))
return Outbox.reply(math.max(next_time - now, 0))
