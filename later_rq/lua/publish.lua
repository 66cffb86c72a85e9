-- Puts one job in its RQ queue, with its ticket, unless RQ has cancelled or dropped it. Returns why not, or ''.
-- KEYS: the job, the queue, its intermediate list, its deferred and failed registries, the set of queues, and the
--   id of the job last put at the queue's head.
-- ARGV: job id, the time, the ticket less its two times, place ('head', 'tail', or 'none' to leave that to RQ),
--   make ('always', 'if missing' or 'never'), then the template's fields and values.
local job, queue, intermediate, deferred, failed, queues, last_released = unpack(KEYS)
local id, time, ticket, place, make = ARGV[1], ARGV[2], ARGV[3], ARGV[4], ARGV[5]

local status = redis.call('HGET', job, 'status')
if make == 'always' or (make == 'if missing' and not status) then
  local created = redis.call('HGET', job, 'created_at')
  redis.call('DEL', job)
  redis.call('HSET', job, unpack(ARGV, 6))
  redis.call('HSET', job, 'created_at', created or time)
elseif not status then
  redis.call('ZREM', deferred, id)
  return 'gone'
elseif status == 'canceled' then
  return status
end

redis.call('HSET', job, 'later', ticket .. ', "' .. redis.call('HGET', job, 'created_at') .. '", "' .. time .. '"]')
redis.call('ZREM', failed, id)
if place == 'none' then return '' end
redis.call('HSET', job, 'status', 'queued', 'enqueued_at', time)
redis.call('PERSIST', job)
redis.call('SADD', queues, queue)
if status then
  redis.call('ZREM', deferred, id)
  redis.call('LREM', intermediate, 1, id)
end
if place == 'tail' then
  redis.call('RPUSH', queue, id)
  return ''
end
-- Behind the jobs released before it: LPUSH alone would reverse them.
local before = redis.call('GET', last_released)
if before and redis.call('LPOS', queue, before, 'MAXLEN', 4096) then
  redis.call('LINSERT', queue, 'AFTER', before, id)
else
  redis.call('LPUSH', queue, id)
end
redis.call('SET', last_released, id, 'EX', 3600)
return ''
