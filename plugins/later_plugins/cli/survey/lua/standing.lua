-- Follows a parked job's lane, through its group if it has one, to the limit that it waits for.
-- Request: id, lane. Reply: see Standing, or nothing if the job is not parked.
-- Full Redis: reads
local function line_of(party)
  local stored = call('HGET', prefix .. 'places', party)
  return stored and cjson.decode(stored).line
end

local position, line = call('ZRANK', prefix .. 'lane:' .. request.lane, request.id), line_of(request.lane)
if not (position and line) then return end
local limit = string.sub(line, 1, 1) == '+' and line_of(line) or line
local stored = call('HGET', prefix .. 'limits', limit)
return {
  limit = limit, position = position, due = stored and cjson.decode(stored).due or nil,
  turn = call('ZRANK', prefix .. 'line:' .. line, request.lane), lanes = call('ZCARD', prefix .. 'line:' .. line),
}
