-- Records that claimed jobs have reached the broker, or has them tried again in a moment.
-- Request: ids, retry_in (if they have not).
for _, id in ipairs(request.ids) do
  if request.retry_in then
    call('ZADD', prefix .. 'publishing', 'XX', int(now + request.retry_in), id)
  else
    call('ZREM', prefix .. 'publishing', id)
  end
end
