-- Follows a parked job's lane, through its group if it has one, to the limit that it waits for.
-- Request: id, lane. Reply: see Position, or nothing if the job is not parked.
-- Include: jobs/readable
-- Full Redis: reads
local function line_of(party)
  local stored = call('HGET', prefix .. 'lines', party)
  return (readable(stored, 'line') or {}).line
end

local position, line = call('ZRANK', prefix .. 'lanes:' .. request.lane, request.id), line_of(request.lane)
if not (position and line) then return end
local limit, route = string.match(string.sub(line, 1, 1) == '+' and line_of(line) or line, '^([^\n]*)\n(.*)$')
return {
  limit = limit, in_lane = position, due = tonumber(call('ZSCORE', prefix .. 'rooms:due:' .. route, limit)),
  turn = call('ZRANK', prefix .. 'lines:' .. line, request.lane), lanes = call('ZCARD', prefix .. 'lines:' .. line),
}
