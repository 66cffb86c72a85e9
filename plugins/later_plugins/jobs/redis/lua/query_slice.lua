-- Merges some sets of the index, from the top down. jobs/sql/queries.py is the same.
-- Request: the fields of Source (jobs/views.py), before, count, records (without it, only ids are given).
-- Reply: jobs; floor, unless there is nothing below them. It is text, since cjson would round it.
-- Include: stored
-- Full Redis: reads
local sets, skipped = {request.label}, {}
for _, kind in ipairs(request.skipped or {}) do skipped[kind] = true end
for _, kind in ipairs(request.label and {} or call('SMEMBERS', prefix .. 'jobs:kinds')) do
  for _, state in ipairs(skipped[kind] and {} or request.states) do table.insert(sets, state .. ':' .. kind) end
end

local top, floor, entries = request.before and '(' .. int(request.before) or '+inf', nil, {}

local function is_later(one, other)
  if one.position ~= other.position then return one.position > other.position end
  return one.id > other.id
end

local function add(name, ...)
  local found = call('ZREVRANGEBYSCORE', prefix .. 'index:' .. name, ...)
  for at = 1, #found, 2 do table.insert(entries, {id = found[at], position = tonumber(found[at + 1])}) end
  return #found / 2, tonumber(found[#found])
end

local cut = {}  -- by set: the position at which its limit may have left an entry out
for _, name in ipairs(sets) do
  local count, last = add(name, top, floor and int(floor) or '-inf', 'WITHSCORES', 'LIMIT', 0, request.count)
  if count == request.count then cut[name] = last end
  if count > 0 and #entries >= request.count then
    table.sort(entries, is_later)
    floor = entries[request.count].position
    while entries[#entries].position < floor do entries[#entries] = nil end
  end
end
for name, last in pairs(cut) do
  if last == floor then add(name, int(floor), int(floor), 'WITHSCORES') end
end
table.sort(entries, is_later)

local jobs, seen = {}, {}
for _, entry in ipairs(entries) do
  local id = entry.id
  if seen[id] == nil and request.records then
    local record, history = Stored.read(id)
    if record and (record.delete_at or NEVER) > now then
      local failure = record.delete_at and redis.pcall('HMGET', prefix .. 'job:' .. id, 'failure')[1]
      table.insert(jobs, {record = record, history = history, failure = failure or nil})
    end
  elseif seen[id] == nil then
    table.insert(jobs, id)
  end
  seen[id] = true
end
return {jobs = jobs, floor = floor and int(floor)}
