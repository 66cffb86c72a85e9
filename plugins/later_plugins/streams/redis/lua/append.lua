-- Appends events. Request: stream, version, entries, delay, writer, serial. See Log.append.
return Log.append()
