-- Lists some of the lanes of a route whose lines are due. rooms/redis/lua/lib/lines.lua describes them.
-- Request: route, count. Reply: pairs of a lane and its number of jobs, and about how many lanes are due.
-- Full Redis: reads
local index, lanes = prefix .. 'rooms:due:' .. request.route, {}
local due = call('ZCOUNT', index, '-inf', now_text)

-- Until it is opened, a line or a group counts as one lane.
local function open(line)
  local key = prefix .. 'lines:' .. line
  due = due - 1 + call('ZCARD', key)
  for _, party in ipairs(call('ZRANGE', key, 0, request.count - #lanes - 1)) do
    if #lanes >= request.count then return end
    if string.sub(party, 1, 1) == '+' then
      open(party)
    else
      table.insert(lanes, {party, call('ZCARD', prefix .. 'lanes:' .. party)})
    end
  end
end

for _, limit in ipairs(due_in(index, request.count)) do
  if #lanes >= request.count then break end
  open(limit .. '\n' .. request.route)
end
return {lanes, due}
