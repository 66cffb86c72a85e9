-- Reads what is due among a broker's schedules that were made at run time.
-- Its cost does not grow with those that are not.
-- Request: broker, budget, most (bytes), handover. Result: a DueSchedules (schedule/pages.py).
-- Full Redis: reads
local index = prefix .. 'schedules:due:' .. request.broker
local _, next_time = first(index)
local found = {now = now, next = next_time, due = {}, edits = tonumber(call('HGET', meta, 'schedule edits')) or 0}
if next_time and next_time <= now then
  local total = 0
  for number, id in ipairs(due_in(index, request.budget)) do
    local key = prefix .. 'schedule:' .. id
    found.due[number] = {id, call('HGET', key, 'record') or '', call('HSTRLEN', key, 'draft')}
    total = total + found.due[number][3]
    if total >= request.most then break end
  end
  local other = call('HMGET', meta, 'schedules fired ' .. request.broker, 'schedules since ' .. request.broker)
  if other[1] and now - tonumber(other[1]) < request.handover then found.since = tonumber(other[2]) end
end
return found
