-- Counts what the pumps have yet to do.
-- Request: due_by.
-- Full Redis: reads
local timers = prefix .. 'jobs:timers'
local overdue = call('ZCOUNT', timers, '-inf', int(request.due_by))
return {
  expired = call('ZCOUNT', prefix .. 'jobs:ended', '-inf', now_text),
  overdue = overdue, oldest = overdue > 0 and select(2, first(timers)) or nil,
}
