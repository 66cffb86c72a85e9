-- Shows a job that the store holds as deferred, unless a pump has released it already or a user has cancelled it.
-- KEYS: the job, its queue's intermediate list and deferred registry. ARGV: job id, its enqueued_at, its score there.
local job, intermediate, deferred = unpack(KEYS)
local status, enqueued_at = unpack(redis.call('HMGET', job, 'status', 'enqueued_at'))
if status and (enqueued_at or '') ~= ARGV[2] then return end
redis.call('LREM', intermediate, 1, ARGV[1])
if status and status ~= 'canceled' then
  redis.call('HSET', job, 'status', 'deferred')
  redis.call('ZADD', deferred, ARGV[3], ARGV[1])
end
