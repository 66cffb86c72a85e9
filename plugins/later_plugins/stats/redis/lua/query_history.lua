-- Reads entries of the history, which stats/history.py describes.
-- Request: names.
-- Full Redis: reads
return call('HMGET', prefix .. 'history', unpack(request.names))
