-- Gives an empty namespace an id, a format and the time of its making, and returns those that it has.
-- `forbidden` has the commands that the user's ACL would refuse in the middle of a step, which Redis cannot undo.
-- Request: id, format.
-- Full Redis: decides
local stored = call('HMGET', meta, 'id', 'format', 'created', 'upgrading', 'upgraded')
local id, format, created = stored[1], tonumber(stored[2]) or request.format, tonumber(stored[3]) or 0
if not (id and stored[2]) and format <= request.format then
  allow_if_full()
  if not id then id, created = request.id, now end
  call('HSET', meta, 'id', id, 'format', format, 'created', int(created))
end

-- Each command that a step needs, with its number of arguments after the key.
local NEEDED = {
  DEL = 0, EXISTS = 0, GET = 0, HDEL = 1, HEXISTS = 1, HGET = 1, HGETALL = 0, HINCRBY = 2, HKEYS = 0, HLEN = 0,
  HMGET = 1, HRANDFIELD = 0, HSCAN = 1, HSET = 3, HSETNX = 2, HSTRLEN = 1, HVALS = 0, LLEN = 0, LPOP = 0, LPOS = 1,
  LPUSH = 1, LRANGE = 2, LREM = 2, PERSIST = 0, RENAME = 1, RPUSH = 1, SADD = 1, SET = 2, SISMEMBER = 1, SMEMBERS = 0,
  SRANDMEMBER = 0, SREM = 1, TYPE = 0, UNLINK = 0, XADD = 3, XRANGE = 2, XTRIM = 2, ZADD = 2, ZCARD = 0, ZCOUNT = 2,
  ZPOPMAX = 0, ZRANGE = 2, ZRANGEBYLEX = 2, ZRANGEBYSCORE = 2, ZRANK = 1, ZREM = 1, ZREMRANGEBYSCORE = 2,
  ZREVRANGE = 2, ZREVRANGEBYSCORE = 2, ZSCAN = 1, ZSCORE = 1,
}

-- Redis 6.2 cannot be asked, so there each is tried in a way that changes nothing: on a key that never exists, with
-- arguments that are not valid, or for those that would make that key, on `meta`, which is a hash with a format.
local absent = prefix .. 'absent'
local ON_META = {HSETNX = true, LPUSH = true, RPUSH = true, SADD = true}

local function is_forbidden(name)
  local command = {name, absent, absent, absent, absent}
  if ON_META[name] then command[2], command[3] = meta, 'format' end
  if redis.acl_check_cmd then
    local is_known, is_allowed = pcall(redis.acl_check_cmd, unpack(command, 1, 2 + NEEDED[name]))
    return not (is_known and is_allowed)
  end
  local reply = redis.pcall(unpack(command, 1, 2 + NEEDED[name]))
  local refusal = type(reply) == 'table' and tostring(reply.err) or ''
  return string.find(refusal, 'user executing the script', 1, true) or string.find(refusal, 'Unknown Redis command')
end

-- A user who may make neither of the first writes can only read, and so leaves nothing half done.
local forbidden = {}
if format <= request.format and not (is_forbidden('HDEL') and is_forbidden('HSETNX')) then
  for name in pairs(NEEDED) do
    if is_forbidden(name) then forbidden[#forbidden + 1] = name end
  end
  table.sort(forbidden)
end
return {
  id = id, format = format, created = created, upgrading = stored[4] ~= false, upgraded = stored[5] ~= false,
  forbidden = table.concat(forbidden, ', '),
}
