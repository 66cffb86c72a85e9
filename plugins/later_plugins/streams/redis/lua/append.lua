-- Appends events. Request: stream, version, entries, delay, writer, serial. See Log.append.
-- Include: log
return Log.append()
