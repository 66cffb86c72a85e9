-- Shows a job that the store holds as deferred, unless a worker has taken it already or a user has cancelled it.
-- KEYS: the job, its queue's intermediate list and deferred registry. ARGV: job id, its later_taken, its score there.
-- Standalone: it works on RQ's keys, which are outside the store.
local job, intermediate, deferred = unpack(KEYS)
local status, taken = unpack(redis.call('HMGET', job, 'status', 'later_taken'))
redis.call('LREM', intermediate, 1, ARGV[1])
if status and status ~= 'canceled' and (taken or '') == ARGV[2] then
  redis.call('HSET', job, 'status', 'deferred')
  redis.call('ZADD', deferred, ARGV[3], ARGV[1])
end
