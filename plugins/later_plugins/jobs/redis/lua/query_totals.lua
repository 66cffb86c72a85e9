-- Counts jobs.
-- Request: due_by.
-- Full Redis: reads
local timers = prefix .. 'jobs:timers'
local overdue = call('ZCOUNT', timers, '-inf', int(request.due_by))
return {
  unfinished = call('ZCARD', timers), ended = call('ZCOUNT', prefix .. 'jobs:ended', '(' .. int(now), '+inf'),
  overdue = overdue, oldest = overdue > 0 and select(2, first(timers)) or nil,
}
