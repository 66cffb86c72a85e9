-- The ids of a room's limits that come first from a point on, in the order of their names. Idle ones count too.
-- Request: room, start, count.
-- Full Redis: reads
return call('ZRANGEBYLEX', prefix .. 'room:' .. request.room, '[' .. request.start, '+', 'LIMIT', 0, request.count)
