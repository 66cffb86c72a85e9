-- A page of the log, delayed events included. Request: stream, start, count. Result: events, next (the log's end), now.
-- Include: log
-- Full Redis: reads
local stream, events = Log.get(request.stream), {}
if stream then
  for index, entry in ipairs(Log.read(stream, request.start, math.min(request.count, Log.page(stream)))) do
    events[index] = entry[2][2]
  end
end
return string.format('{"next":%d,"now":%d,"events":[', stream and stream.next or 0, now)
  .. table.concat(events, ',') .. ']}'
