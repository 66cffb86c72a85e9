-- Closes, cancels, retries or clears a batch, then does a share of the sweeps that are due.
-- Request: id, action (none for sweeping alone), aborted. Result: found, count (of retries), more (sweeps are due).
-- Include: steering
-- Full Redis: decides
if request.action ~= 'retry' and request.action ~= 'close' then allow_if_full() else refuse_if_full() end
local batch, result = Batch.get(request.id), {count = 0}
result.found = batch ~= nil
if batch and request.action == 'close' then
  Batch.close(batch, request.aborted)
elseif batch and request.action == 'cancel' then
  Batch.stop(batch)
  Batch.settle(batch)
elseif batch and request.action == 'retry' then
  result.count = Batch.retry(batch)
elseif batch and request.action == 'clear' then
  local parent = not batch.counted and parent_of(batch)
  Batch.delete(batch)
  if parent then Batch.count(parent, batch.name, 'cancelled') end
  notify('batch:' .. batch.id)
end
result.more = Batch.work() <= now
return Outbox.reply(result)
