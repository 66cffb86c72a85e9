-- Checks that some limits are in their rooms' index of keys if they should be, or with `key`, that they belong there.
-- Request: ids, key.
-- Include: findings, rooms/gate
-- Full Redis: frees
local function is_missing(limit)
  local stopped = math.max(limit.paused or 0, limit.refused or 0) > now
  if not (limit.waiting > 0 or limit.running > 0 or limit.override or stopped) then return false end
  if not call('ZSCORE', prefix .. 'room-keys:' .. limit.room, limit.id) then return true end
  local cause = limit.held_under
  return cause and not call('ZSCORE', prefix .. 'room-held:' .. limit.room .. ':' .. cause, limit.id)
end

for _, id in ipairs(request.ids) do
  local limit = Limit.get(id)
  if request.key then
    local key = prefix .. request.key
    local is_stray = limit.new and call('EXISTS', prefix .. 'parked:' .. id) == 0 and call('ZSCORE', key, id)
    if is_stray and finds('key', id) then call('ZREM', key, id) end
  elseif Limit.keyed(limit) and is_missing(limit) and finds('key', id) then
    Limit.save(limit)
  end
end
return found
