-- Reads a page of results or errors in the order of adding. The first read of an ended batch's results starts its
-- last day, unless there is a failure to look into and retry.
-- Request: id, part, start, peek (it does not count as a read).
-- Reply: values (an object's text), next (or null at the end); null if there is no such batch.
-- The stored JSON is joined as text, so cjson rewrites no number, empty list or tag.
-- Include: steering
-- Full Redis: decides
local batch = Batch.get(request.id)
if not batch then return nil end
if batch.done and not batch.read and request.part == 'results' and not request.peek then
  allow_if_full()
  local failed = batch.failed > 0 or batch.aborted or next(batch.failed_callbacks)
  batch.read, batch.expires = true, math.max(now + batch.keep, failed and batch.expires or 0)
  Batch.save(batch)
end
local hash = Batch.key(batch, request.part)
if request.start >= batch.total or call('EXISTS', hash) == 0 then return '{"values":"{}","next":null}' end

local stop = request.start + math.max(math.min(RESULTS_PER_STEP, math.floor(RESULT_BYTES_PER_STEP / batch.largest)), 1)
local keys = call('LRANGE', Batch.key(batch, 'order'), request.start, stop - 1)
local values, pieces, count, encode = call('HMGET', hash, unpack(keys)), {}, 0, cjson.encode
for index = 1, #keys do
  if values[index] then
    count = count + 1
    pieces[count] = encode(keys[index]) .. ':' .. values[index]
  end
end
local text = encode('{' .. table.concat(pieces, ',') .. '}')
return '{"values":' .. text .. ',"next":' .. (stop < batch.total and int(stop) or 'null') .. '}'
