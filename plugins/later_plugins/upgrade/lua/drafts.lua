-- Gives stored drafts their broker's new name, and today's fields. upgrade/upgrade.sql is the same.
-- Request: items (a list of {hash, pattern of fields}), cursor (in the first), names, count, bytes.
-- Result: how many are done, the cursor in the next, and the brokers' names that the drafts had.
-- Full Redis: frees
local AT_ONCE = 10
local brokers, done, cursor, looks, bytes = {}, 0, request.cursor, 0, 0

local function mend(key, field, text)
  local draft = cjson.decode(text)
  local broker, rest = string.match(draft.route, '^([^|]*)(.*)$')
  local held = not draft.held_by_host and string.sub(draft.payload or '', -15) == '"native": true}'
  brokers[broker] = true
  if not (request.names[broker] or draft.brief or held) then return end
  draft.route = (request.names[broker] or broker) .. rest
  draft.short_retention, draft.held_by_host = draft.short_retention or draft.brief, draft.held_by_host or held or nil
  draft.brief, draft.shape = nil, nil
  call('HSET', key, field, cjson.encode(draft))
end

while done < #request.items and looks < request.count and bytes < request.bytes do
  local item = request.items[done + 1]
  local reply = call('HSCAN', prefix .. item[1], cursor, 'MATCH', item[2], 'COUNT', AT_ONCE)
  local found = reply[2]
  for index = 1, #found, 2 do
    mend(prefix .. item[1], found[index], found[index + 1])
    bytes = bytes + #found[index + 1]
  end
  cursor, looks = tostring(reply[1]), looks + 1 + #found / 2
  if cursor == '0' then done = done + 1 end
end
return {done = done, cursor = cursor, brokers = brokers}
