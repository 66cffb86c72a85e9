-- Writes each schedule that is still as it was read, and launches its runs in the same step: an occurrence fires once.
--   schedule:<id>           hash: record, stamp, draft
--   schedules               sorted set: every id, in order
--   schedules:due:<broker>  sorted set: the unpaused schedules that were made at run time, by their next occurrence
-- Request: changes (see schedule/record.py); from a pump also pump, claim, since. Result: whether each was made.
-- Include: jobs/states
-- Full Redis: decides
local function apply(change)
  local key, index = prefix .. 'schedule:' .. change.id, prefix .. 'schedules:due:' .. change.broker
  local stamp = call('HGET', key, 'stamp') or ''
  if stamp ~= change.expected then return stamp == change.stamp end  -- true if the first reply was lost

  if change.due then call('ZADD', index, int(change.due), change.id) else call('ZREM', index, change.id) end
  if not change.record then
    call('UNLINK', key)
    call('ZREM', prefix .. 'schedules', change.id)
  else
    call('HSET', key, 'record', change.record, 'stamp', change.stamp)
    if stamp == '' then call('ZADD', prefix .. 'schedules', 0, change.id) end
    if change.draft and change.keeps_draft then call('HSET', key, 'draft', change.draft) end
  end
  for _, run in ipairs(change.runs) do
    local draft = readable(change.draft or call('HGET', key, 'draft') or '', change.draft and {} or DRAFT)
    if not draft then
      call('HDEL', key, 'draft')
      break
    end
    for name, value in pairs(run) do draft[name] = value end
    Job.launch(draft)
  end
  if request.pump then return true end
  if not change.keeps_draft then
    call('HINCRBY', meta, 'schedule edits', 1)
    notify('pump')
  elseif change.due and change.due < now + DUE_SOON then
    notify('pump')
  end
  return true
end

local only_removes = true
for _, change in ipairs(request.changes) do only_removes = only_removes and not change.record and #change.runs == 0 end
if only_removes then allow_if_full() else refuse_if_full() end

local made = {}
for number, change in ipairs(request.changes) do made[number] = apply(change) end
if request.since then
  call('HSET', meta, 'schedules fired ' .. request.claim, int(now),
    'schedules since ' .. request.claim, int(request.since))
end
return made
