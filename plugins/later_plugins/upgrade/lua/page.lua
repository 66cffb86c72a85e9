-- Reads the next old records: limits first, then jobs.
-- With none left it clears the old lines, and then ends the upgrade.
-- Nothing in the present format has the keys of these indexes, so whatever is in them is still to be moved.
-- Request: format, count, bytes. Result: limits, jobs (OldJob in upgrade/records.py, and its record as `stored`);
-- or null at the end.
-- Include: jobs/stored
-- Full Redis: frees
local stored = call('HMGET', meta, 'format', 'upgrading')
if tonumber(stored[1]) ~= request.format then return nil end
local page, bytes = {limits = {}, jobs = {}}, 0

local limits = call('HRANDFIELD', prefix .. 'limits', request.count, 'WITHVALUES')
for index = 1, #limits, 2 do
  table.insert(page.limits, {id = limits[index], record = limits[index + 1]})
  bytes = bytes + #limits[index + 1]
  if bytes >= request.bytes then break end
end
if #limits > 0 then return page end

local function score(key, id)
  return call('ZSCORE', prefix .. key, id) or nil
end

local function read(id)
  local key = prefix .. 'job:' .. id
  local record, history = Stored.texts(id)
  if not record then return {id = id} end
  local job, old = cjson.decode(record), {id = id, stored = record, record = record, history = history}
  if job[1] then  -- a step has come to it first
    job = Stored.unpack(id, record)
    job.id = nil
    old.record = cjson.encode(job)
  end
  local broker = string.match(job.route, '^[^|]*')
  -- As text, since a rank has more digits than cjson writes.
  old.outbox = score('outbox:' .. broker, id) or score('outbox:' .. job.route, id)
  old.sent = score('sent:' .. job.route, id)
  old.unconfirmed = score('publishing', id) ~= nil
  bytes = bytes + #record + #old.history
  if job.digest or job.retrying or string.sub(broker, 1, 3) == 'rq:' then
    local payload = call('HGET', key, 'payload') or ''
    local _, before_birth = string.find(payload, '"later_birth":"', 1, true)
    old.birth = before_birth and string.match(payload, '^[^"]*', before_birth + 1)
    old.native, bytes = string.sub(payload, -15) == '"native": true}', bytes + #payload
  end
  return old
end

for _, index in ipairs({'timers', 'trash'}) do
  for _, id in ipairs(call('ZRANGE', prefix .. index, 0, request.count - 1)) do
    table.insert(page.jobs, read(id))
    if bytes >= request.bytes then break end
  end
  if #page.jobs > 0 then return page end
end

local places = call('HRANDFIELD', prefix .. 'places', request.count, 'WITHVALUES')
for index = 1, #places, 2 do
  call('UNLINK', prefix .. 'lane:' .. places[index], prefix .. 'line:' .. cjson.decode(places[index + 1]).line)
  call('HDEL', prefix .. 'places', places[index])
end
if #places > 0 then return page end

call('UNLINK', prefix .. 'publishing', prefix .. 'limits:due')
if stored[2] then
  call('HDEL', meta, 'upgrading')
  notify('pump')
end
return nil
