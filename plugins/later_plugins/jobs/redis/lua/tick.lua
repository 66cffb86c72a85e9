-- The pump's step: does what is due, then takes jobs to publish.
-- Request: claim (the pump's broker), pump, budget, sleep (its longest). Result: milliseconds until the next is due,
-- or -1 if Redis is too full for anything but deleting, and nothing is left to delete. With `purge`, it acts so anyway.
-- Include: states, allowance
-- Full Redis: decides
if not draw_on_allowance(true) or request.purge then return Outbox.reply(Job.purge(request.budget) and 0 or -1) end
if not Bytes.full then call('HDEL', meta, 'overdraft') end
local next_time = Job.tick(request.budget)
local unpublished = prefix .. 'unpublished:' .. request.claim
for _, id in ipairs(call('ZRANGE', unpublished, 0, request.budget - 1)) do
  if not Outbox.has_room() then break end
  local job = Job.listed(unpublished, id)
  if job then Outbox.claim(job) end
end
if call('EXISTS', unpublished) == 1 then next_time = now end
call('HSET', meta, 'wake', int(math.min(next_time, now + request.sleep)))
return Outbox.reply(math.max(next_time - now, 0))
