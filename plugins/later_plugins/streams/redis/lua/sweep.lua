-- Applies retention to a few streams that nobody is writing to. Request: stale (milliseconds).
-- Result: wait (until there is more), and some subscriptions that no worker has declared for `stale`.
-- Include: log
-- Full Redis: frees
for _, name in ipairs(due_in(prefix .. 'streams:trim', STREAMS_PER_SWEEP)) do
  local sound, stream = pcall(Log.get, name)
  if sound and stream then
    Log.trim(stream, Log.page(stream))
    Log.save(stream)
  else
    call('ZREM', prefix .. 'streams:trim', name)
  end
end
local _, due = first(prefix .. 'streams:trim')
return {
  wait = due and math.max(due - now, 0),
  stale = call('ZRANGEBYSCORE', prefix .. 'streams:declared', '-inf', int(now - request.stale),
    'LIMIT', 0, STALE_GROUPS_PER_SWEEP),
}
