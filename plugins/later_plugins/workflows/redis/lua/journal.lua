-- Reads an entry of a job's journal, first recording `value` if there is none. Any use keeps the journal longer.
--   journal:<key>  hash: an entry's name -> its JSON; under the empty name, what is known of the job
-- Request: key, name, value, about (JSON), keep. Reply: the value that stands, if any.
local name = 'journal:' .. request.key
if request.value then
  call('HSETNX', prefix .. name, request.name, request.value)
elseif call('EXISTS', prefix .. name) == 0 then
  return {}
end
call('HSET', prefix .. name, '', request.about)
call('ZADD', prefix .. 'workflow-timers', int(now + request.keep), name)
return {value = call('HGET', prefix .. name, request.name) or nil}
