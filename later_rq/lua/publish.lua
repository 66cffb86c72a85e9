-- Makes a job ready to run in RQ, with its stamp, unless RQ has ended or dropped it. Returns why not, or ''.
-- KEYS: the job, the queue, its intermediate list, its deferred, failed and scheduled registries, the set of queues.
-- ARGV: job id, the time, the stamp less RQ's two times, make ('always', 'if missing' or 'never'), where it goes
--   ('head', 'tail', 'none' to leave that to RQ, or 'worker'), that worker's token, the template's fields and values.
-- Standalone: it works on RQ's keys, which are outside the store.
local job, queue, intermediate, deferred, failed, scheduled, queues = unpack(KEYS)
local id, time, stamp, make, place, token = ARGV[1], ARGV[2], cjson.decode(ARGV[3]), ARGV[4], ARGV[5], ARGV[6]

local status, created = unpack(redis.call('HMGET', job, 'status', 'created_at'))
if make == 'always' or (make == 'if missing' and not status) then
  redis.call('DEL', job)
  redis.call('HSET', job, unpack(ARGV, 7))
  created = created or time
  redis.call('HSET', job, 'created_at', created, 'enqueued_at', place == 'none' and '' or time)
elseif not status then
  redis.call('ZREM', deferred, id)
  return 'gone'
elseif status == 'canceled' or status == 'stopped' then
  return 'canceled'
elseif status == 'finished' or (place ~= 'worker' and make == 'if missing') then
  return status  -- in the second case, a worker took it from the store while its sender was stalled
end

stamp.created_at, stamp.enqueued_at = created, redis.call('HGET', job, 'enqueued_at') or ''
redis.call('HSET', job, 'later', cjson.encode(stamp))
if status then
  for _, registry in ipairs({deferred, failed, scheduled}) do redis.call('ZREM', registry, id) end
  redis.call('LREM', intermediate, 1, id)
  if status == 'queued' then redis.call('LREM', queue, 1, id) end
  redis.call('PERSIST', job)
end
if place == 'none' then return '' end
redis.call('HSET', job, 'status', 'queued')
redis.call('SADD', queues, queue)
if place == 'worker' then
  redis.call('HSET', job, 'later_taken', token)
else
  redis.call(place == 'head' and 'LPUSH' or 'RPUSH', queue, id)
end
return ''
