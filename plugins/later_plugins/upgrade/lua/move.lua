-- Puts new records in place of the old ones that are still as they were read. upgrade/sqlite.py is the same.
-- Request: format; limits, a list of {id, record, new};
-- jobs, a list of NewJob (upgrade/records.py) with the `old` record.
-- A job with no `record` needs only to leave the old indexes.
-- Include: jobs/states, rooms/gate
-- Full Redis: frees
if tonumber(call('HGET', meta, 'format')) ~= request.format then return nil end

-- An old sender has written it since the upgrade. What that spent counts from now.
local function merge_limit(late)
  local limit = Limit.get(late.id)
  if late.total > 0 then Limit.charge(limit, late.total) end
  if late.paused then limit.paused = math.max(limit.paused or 0, late.paused) end
  limit.override = late.override or limit.override
  Room.forget_rules()
  Limit.wake_lines(limit)
end

local function move_limit(id, new)
  local starts = prefix .. 'starts:' .. id
  call('HDEL', prefix .. 'limits', id)
  if string.sub(id, 1, 1) == '|' then  -- the cap on a queue's released jobs
    return call('UNLINK', prefix .. 'room:' .. string.match(id, '^|[^|]*|'))
  end
  if call('HSETNX', prefix .. 'limits:records', id, new) == 0 then
    merge_limit(cjson.decode(new))
    return call('UNLINK', starts)
  end
  if call('EXISTS', starts) == 1 then call('RENAME', starts, prefix .. 'spent:' .. id) end
  call('ZADD', prefix .. 'limits:idle', now_text, id)
end

local function leave_old_indexes(id, old)
  for _, index in ipairs({'timers', 'trash', 'publishing'}) do call('ZREM', prefix .. index, id) end
  if not old then return end
  local broker, ids = Job.broker(old), {}
  for number, need in ipairs(old.needs or {}) do ids[number] = need.limit end
  local lane = 'lane:=' .. table.concat(ids, ',') .. '\n' .. old.route
  for _, index in ipairs({'sent:' .. old.route, 'outbox:' .. old.route, 'outbox:' .. broker, lane}) do
    call('ZREM', prefix .. index, id)
  end
  call('SREM', prefix .. 'offering:' .. broker, old.route)
end

local function move_job(new, old)
  local key = Job.key(new.id)
  if old then Index.remove(new.id, Index.filing(old)) end  -- a step may have come to it first
  call('HSET', key, 'record', new.record, 'history', new.history)
  if not new.keeps_payload then call('HDEL', key, 'payload', 'first') end
  local job = Job.get(new.id)
  if not job then return end  -- its time was up
  notes[job.id].filing = nil
  Job.save(job)
  if new.keeps_first then
    local payload = call('HGET', key, 'payload') or ''
    call('HSETNX', key, 'first', cjson.encode({task = job.task, route = job.route, payload = payload}))
  end
  for _, need in ipairs(job.charged and job.needs or {}) do
    local limit = Limit.get(need.limit)
    limit.running = limit.running + 1
    Limit.save(limit)
  end

  if new.goes == 'parked' then
    Gate.park(job, new.at)
  elseif new.goes == 'offered' then
    Outbox.offer(job, new.at)
  elseif new.goes == 'published' then
    Outbox.leave_to_host(job)
    if (new.at or 0) > now then
      call('ZADD', Job.list_key(job), int(new.at - (job.priority or 0) * PRIORITY_RANK), job.id)
    end
  elseif new.goes == 'unpublished' then
    job.list = new.goes
    call('ZADD', Job.list_key(job), int(new.at), job.id)
  end
end

for _, limit in ipairs(request.limits) do
  if call('HGET', prefix .. 'limits', limit.id) == limit.record then move_limit(limit.id, limit.new) end
end
for _, job in ipairs(request.jobs) do
  if Stored.texts(job.id) == job.old then
    local old = job.old and Stored.unpack(job.id, job.old)
    leave_old_indexes(job.id, old)
    if job.record then move_job(job, old) end
  end
end
