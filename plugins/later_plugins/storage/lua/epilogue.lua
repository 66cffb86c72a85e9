-- Stands at the end of every script. A body that returns text has written its own JSON.
local reply = body()
for index = #at_commit, 1, -1 do at_commit[index]() end
if type(reply) == 'string' then return reply end
if reply == nil then return 'null' end
return cjson.encode(reply)
