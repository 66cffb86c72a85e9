-- Jobs go on running on a full Redis, since that is how a backlog frees its memory. The field `overdraft` of meta
-- counts the bytes that they have added since it filled, less those they freed. Past an allowance, no more are started.
-- Include: common

-- It is the step's first write. Returns whether the step may start jobs.
-- If not, only a step that `goes_on` is let through.
local function draw_on_allowance(goes_on)
  if type(redis.pcall('HSETNX', meta, 'id', ARGV[3])) ~= 'table' then return true end
  local within = (tonumber(call('HGET', meta, 'overdraft')) or 0) < MOST_BYTES
  if within or goes_on then allow_if_full() else refuse_if_full() end
  Bytes.full = true
  table.insert(at_commit, function() call('HINCRBY', meta, 'overdraft', int(Bytes.added)) end)
  return within
end
