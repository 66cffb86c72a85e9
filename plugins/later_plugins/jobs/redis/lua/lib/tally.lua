-- Counts what happens to jobs, with one command for each event. jobs/engine/tally.py is the same.
--   counts  hash: series -> its count * ONE_COUNT + its milliseconds. Before that outgrows Lua's numbers, it is moved
--           to the fields `#<series>` (the count) and `+<series>` (the milliseconds).
local Tally = {}

function Tally.count(event, elapsed, labels)
  local key, bound = prefix .. 'counts', ''
  if elapsed then
    bound = elapsed <= 10 and '10' or elapsed <= 100 and '100' or elapsed <= 500 and '500'
      or elapsed <= 1000 and '1000' or elapsed <= 5000 and '5000' or elapsed <= 15000 and '15000'
      or elapsed <= 60000 and '60000' or elapsed <= 300000 and '300000' or elapsed <= 1800000 and '1800000'
      or elapsed <= 7200000 and '7200000' or elapsed <= 86400000 and '86400000' or int(NEVER)
  end
  local series = event .. '\n' .. bound .. '\n' .. labels
  local added = ONE_COUNT + math.min(elapsed or 0, ONE_COUNT / 2)
  local sum = redis.pcall('HINCRBY', key, series, int(added))
  if type(sum) ~= 'number' then return end  -- damaged counts stop no job
  if sum == added and labels ~= '\n\n' and call('HEXISTS', key, '#' .. series) == 0
    and call('HINCRBY', key, 'series', 1) > MOST_SERIES then
    call('HDEL', key, series)
    Tally.count(event, elapsed, '\n\n')
  elseif sum >= ONE_COUNT * 4096 or sum % ONE_COUNT >= ONE_COUNT / 2 then
    call('HINCRBY', key, '#' .. series, int(math.floor(sum / ONE_COUNT)))
    call('HINCRBY', key, '+' .. series, int(sum % ONE_COUNT))
    call('HSET', key, series, 0)
  end
end

function Tally.in_rooms(event, rooms)
  Tally.count(event, nil, table.concat(rooms, ',') .. '\n\n')
end

-- It is started only to work out its key, and then again in its rooms.
function Tally.is_unplaced(job)
  local limit = job.needs and job.needs[1] and job.needs[1].limit or ''
  return string.sub(limit, 1, 1) == '?' or string.sub(limit, -2) == ':?'
end

-- To be called before the move is added to the job's `history`.
function Tally.move(job, state, history)
  local unfinished = state == 'running' or state == 'waiting' or state == 'queued' or state == 'scheduled'
  local time, before = string.match(history or '', '.*%[(%d+),"(%a+)"')
  if unfinished and state ~= 'running' and before ~= 'running' then return end
  local elapsed, rooms, needs = time and math.max(now - time, 0) or 0, '', job.needs
  for index = 1, needs and #needs or 0 do
    if not needs[index].entered then  -- a room that the body enters counts that turn by itself
      rooms = rooms .. (rooms == '' and '' or ',') .. string.match(needs[index].limit, '^[^:]*')
    end
  end
  local labels = rooms .. '\n' .. (string.match(job.route, '|(.*)') or '') .. '\n' .. job.task
  local here = job.route == HERE_ROUTE
  if not here and (before == 'running' or not unfinished) then
    Tally.count(unfinished and 'put_back' or state, before == 'running' and elapsed or nil, labels)
  end
  if state ~= 'running' then return end
  if job.counted then
    job.counted = nil
  elseif not Tally.is_unplaced(job) then
    Tally.count(here and 'passed' or 'started', (before == 'waiting' or before == 'queued') and elapsed or 0, labels)
  end
end
