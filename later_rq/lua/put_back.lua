-- Puts a dequeued job at the tail of its queue, once if it is repeated. Returns the queue's length.
-- KEYS: the job, its queue and that queue's intermediate list. ARGV: job id, its later_put_back or ''.
-- Standalone: it works on RQ's keys, which are outside the store.
local job, queue, intermediate = unpack(KEYS)
redis.call('LREM', intermediate, 1, ARGV[1])
local status = redis.call('HGET', job, 'status')
if status and status ~= 'canceled' and not redis.call('LPOS', queue, ARGV[1], 'RANK', -1, 'MAXLEN', 100) then
  if ARGV[2] ~= '' then redis.call('HSET', job, 'later_put_back', ARGV[2]) end
  redis.call('RPUSH', queue, ARGV[1])
end
return redis.call('LLEN', queue)
