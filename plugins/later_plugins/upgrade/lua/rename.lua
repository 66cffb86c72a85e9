-- Gives jobs their broker's new name. Each keeps its place. upgrade/sqlite.py is the same.
-- Request: items (ids), names, count, bytes. Result: how many are done, and the brokers' names that they had.
-- Include: jobs/states, rooms/gate
-- Full Redis: frees
local brokers, done, bytes = {}, 0, 0

-- The route under its new name, if it has one.
local function renamed(route)
  local broker, rest = string.match(route, '^([^|]*)(.*)$')
  brokers[broker] = true
  return request.names[broker] and request.names[broker] .. rest
end

local function rename(job, route)
  local listed, parked = job.list, job.parked
  local rank = listed and call('ZSCORE', Job.list_key(job), job.id)
  local since = parked and tonumber(call('ZSCORE', prefix .. 'parked:' .. job.needs[1].limit, job.id))
  if parked then Gate.leave(job) end
  Job.unlist(job)
  job.route, job.list = route, listed
  if parked then Gate.park(job, since) end
  if listed then call('ZADD', Job.list_key(job), rank, job.id) end
  if listed and listed ~= 'unpublished' then call('SADD', prefix .. 'routes', route) end
  Job.save(job)
  Outbox.notify_workers(route)
end

for _, id in ipairs(request.items) do
  local job = Job.get(id)
  local route = job and renamed(job.route)
  if route then rename(job, route) end
  local stored = job and call('HGET', Job.key(id), 'first')
  if stored then
    local message = cjson.decode(stored)
    message.route, bytes = renamed(message.route), bytes + #stored
    if message.route then call('HSET', Job.key(id), 'first', cjson.encode(message)) end
  end
  done = done + 1
  if done >= request.count or bytes >= request.bytes then break end
end
return {done = done, brokers = brokers}
