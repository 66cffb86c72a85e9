-- Stands at the top of every script.
-- KEYS[1]: the namespace's meta key, which routes the script on a cluster.
-- ARGV[1]: the request, a JSON object. ARGV[2]: the time in milliseconds, or empty for the server's.
-- ARGV[3]: the id by which the sender knows the namespace, or empty. ARGV[4]: the format that it writes.
local call = redis.call
local meta = KEYS[1]
local prefix = string.sub(meta, 1, -5)

-- A sender that knows the namespace by another id, or in another format, gets no reply, and identifies it again.
if ARGV[3] ~= '' then
  local stored = call('HMGET', meta, 'id', 'format', 'upgrading')
  if stored[1] ~= ARGV[3] or stored[2] ~= ARGV[4] or stored[3] then return false end
end

local request = cjson.decode(ARGV[1])
local now_text = ARGV[2]
if now_text == '' then
  local time = call('TIME')
  now_text = time[1] .. string.sub('00000' .. time[2], -6, -4)
end
local now = tonumber(now_text)

-- Redis judges a script by its first write alone: it is refused if that could take memory, and after it anything goes.
-- These two are first writes that change nothing. Either also fails on a server that refuses every write.
local function refuse_if_full()
  call('HSETNX', meta, 'id', ARGV[3])
end

local function allow_if_full()
  call('HDEL', meta, '')
end

-- Functions to run, last first, once the step's body has returned.
local at_commit = {}

-- Lua would write a large number with an exponent.
-- Writing any number costs about as much as a command, so the busiest commands give their constants as text.
local function int(number)
  return number == now and now_text or string.format('%.0f', number)
end

-- A notification is only a hint, so a user who may not publish does without.
local function notify(topic)
  redis.pcall('PUBLISH', prefix .. 'ring:' .. topic, '')
end

-- The first member of a sorted set, and its score.
local function first(key)
  local found = call('ZRANGE', key, '0', '0', 'WITHSCORES')
  return found[1], tonumber(found[2])
end

local function first_member(key)
  return call('ZRANGE', key, '0', '0')[1]
end

-- Up to `count` members of a sorted set whose time has come.
local function due_in(key, count)
  return call('ZRANGEBYSCORE', key, '-inf', now_text, 'LIMIT', '0', count)
end
