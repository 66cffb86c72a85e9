-- What the libraries of every feature share: reading records, bounding a step's work, and waking the pumps.

-- The bytes of payloads and results that this step has handled, and how many of them it has added to the store.
-- A loop over jobs stops once the step is over its byte limit, so a step handles about one large job at most.
local Bytes = {handled = 0, added = 0, full = false}

function Bytes.over_limit()
  return Bytes.handled >= MOST_BYTES
end

function Bytes.add(count)
  Bytes.handled, Bytes.added = Bytes.handled + count, Bytes.added + count
end

-- A step goes round a record that is missing or unreadable, and asks the pumps for a repair. See repair/periodic.py.
local function note_damage()
  if not request.checking then redis.pcall('HSET', meta, 'damaged', 0) end
end

-- A stored record, or nil if there is none or it is unreadable.
-- `shape` gives the types of the fields that it must have.
local function readable(stored, shape)
  if not stored then return nil end
  local sound, record = pcall(cjson.decode, stored)
  sound = sound and type(record) == 'table'
  for name, kind in pairs(shape) do sound = sound and type(record[name]) == kind end
  if sound then return record end
  note_damage()
end

-- The same for a field of a hash, whose key may hold something else.
local function read_record(key, field, shape)
  return readable(redis.pcall('HGET', key, field), shape)
end

local function next_number()
  return call('HINCRBY', meta, 'sequence', '1')
end

local soonest = NEVER

-- Makes sure that the pumps are awake at `time`.
local function wake_at(time)
  soonest = math.min(soonest, time)
end

table.insert(at_commit, function()
  if not request.pump and soonest < now + LONGEST_PUMP_SLEEP
    and soonest < (tonumber(call('HGET', meta, 'wake')) or 0) then
    call('HSET', meta, 'wake', int(soonest))
    notify('pump')
  end
end)
