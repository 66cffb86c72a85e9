-- Stops looking at schedules whose records are unreadable, and asks the pumps for a repair.
-- Request: broker, ids.
-- Include: jobs/common
-- Full Redis: frees
for _, id in ipairs(request.ids) do call('ZREM', prefix .. 'schedules:due:' .. request.broker, id) end
note_damage()
