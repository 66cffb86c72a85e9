-- Fails the members that a batch would wait for in vain: as many as are traceless beyond those that it has counted.
-- Request: id, traceless, gone (keys).
-- Include: findings, batches/steering
-- Full Redis: frees
local batch = Batch.get(request.id)
if not batch or batch.done then return found end
local counted = batch.cancelled + batch.succeeded - call('HLEN', Batch.key(batch, 'results'))
local lost = math.min(request.traceless - counted, batch.total - batch.succeeded - batch.failed - batch.cancelled)
if lost > 0 and finds('member', batch.id) then
  for at = math.max(#request.gone - lost + 1, 1), #request.gone do
    local key = request.gone[at]
    if call('HEXISTS', Batch.key(batch, 'errors'), key) == 0 then
      Batch.count(batch, key, 'failed', nil, LOST_RECORD)
    end
  end
end
return found
