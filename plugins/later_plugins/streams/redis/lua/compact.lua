-- Removes a page of events. Request: stream, before, force. Result: how many, and whether there are more.
-- Include: log
-- Full Redis: frees
local stream = Log.get(request.stream)
if not stream then return {0, false} end
local removed, more = Log.trim(stream, Log.page(stream), request)
Log.save(stream)
return {removed, more}
