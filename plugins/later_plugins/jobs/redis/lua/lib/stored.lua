-- How a job is kept. Its fields are those of jobs/record.py.
--   job:<id>    hash: record, history, payload, first (the message before any retry), value, failure
--   ended:<id>  string: the record, a line break and the history, once the hash would hold nothing else
-- A record is a JSON list: the fields of POSITIONS, with '' for those that it lacks, and an object with any others.
-- One that format 1 or the upgrade wrote is an object. A short result is in the record, as `value`.
local Stored = {}
local POSITIONS = {
  task = 1, route = 2, state = 3, order = 4, created = 5, short_retention = 6, known_to_host = 7, keeps_result = 8,
  owner = 9, needs = 10, place = 11, arrival = 12, message_digest = 13, sent = 14, delete_at = 15, limits = 16,
}

function Stored.pack(job)
  local list, others = {'', '', '', '', '', '', '', '', '', '', '', '', '', '', '', '', ''}, {}
  for name, value in pairs(job) do
    local position = POSITIONS[name]
    if position then
      list[position] = value
    elseif name ~= 'id' and (value ~= 0 or (name ~= 'attempt' and name ~= 'priority')) then
      others[name] = value
    end
  end
  list[#list] = others
  return cjson.encode(list)
end

-- A table that grows is built anew each time it doubles, so this one starts with room for a running job.
function Stored.new_job(id)
  return {
    id = id, attempt = 0, task = nil, route = nil, state = nil, order = nil, created = nil, needs = nil, place = nil,
    known_to_host = nil, short_retention = nil, token = nil, lease = nil, lease_ends = nil, charged = nil, died = nil,
    delete_at = nil,
  }
end

-- Nothing if the record is unreadable.
function Stored.unpack(id, record)
  local sound, list = pcall(cjson.decode, record)
  if not sound or type(list) ~= 'table' then return nil end
  local job, others = Stored.new_job(id), list[1] and list[#list] or list
  if type(others) ~= 'table' then return nil end
  for name, position in pairs(POSITIONS) do
    if list[position] ~= '' then job[name] = list[position] end
  end
  for name, value in pairs(others) do job[name] = value end
  job.id = id
  if type(job.task) == 'string' and type(job.route) == 'string' and type(job.state) == 'string' then return job end
end

-- A job's record and history as text, and whether they are in `ended:<id>`. Either key may hold something else.
function Stored.texts(id)
  local fields = redis.pcall('HMGET', prefix .. 'job:' .. id, 'record', 'history')
  if fields[1] then return fields[1], fields[2] or '' end
  local text = redis.pcall('GET', prefix .. 'ended:' .. id)
  if type(text) ~= 'string' then return nil, '' end
  local split = string.find(text, '\n', 1, true) or #text + 1
  return string.sub(text, 1, split - 1), string.sub(text, split + 1), true
end

-- Returns whether the job is now in `ended:<id>`, which takes a third of the memory that a hash does.
function Stored.write(job, history, was_in_ended)
  local key, record = prefix .. 'job:' .. job.id, Stored.pack(job)
  if job.delete_at then
    call('HDEL', key, 'record', 'history')
    if call('EXISTS', key) == 0 then
      call('SET', prefix .. 'ended:' .. job.id, record .. '\n' .. history)
      return true
    end
  end
  call('HSET', key, 'record', record, 'history', history)
  if was_in_ended then call('UNLINK', prefix .. 'ended:' .. job.id) end
  return false
end

function Stored.exists(id)
  return call('EXISTS', prefix .. 'job:' .. id, prefix .. 'ended:' .. id) > 0
end

function Stored.delete(id)
  call('UNLINK', prefix .. 'job:' .. id, prefix .. 'ended:' .. id)
end

-- For a query: a job's record, its history, and its result if that is short. Nothing if it is missing or unreadable.
function Stored.read(id)
  local record, history = Stored.texts(id)
  local job = record and Stored.unpack(id, record)
  if not job then return nil end
  local value = job.value
  job.value = nil
  return job, history, value
end
