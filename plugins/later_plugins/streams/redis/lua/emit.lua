-- Appends events to the default stream, and tells the listeners of each in the same step.
-- Request: as for append, with defaults, correlation_id and claim.
-- Include: jobs/states, log, listeners
require_plugin('listener')
local appended = Log.append(function(event)
  for _, listener in ipairs(Listeners) do listener(event) end
end)
return Outbox.reply(appended)
