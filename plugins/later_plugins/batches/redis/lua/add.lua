-- Adds members, each key once, and launches them.
-- Request: id, members (a list of {key, draft}), filling (from inside its block).
-- Result: their job ids (empty where the key is another member's id) and the live workers of the last one's queue, or
-- nothing if there is no such batch.
-- Include: steering
local batch, ids = Batch.get(request.id), {}
if not batch then return Outbox.reply(nil) end
if request.filling and not batch.stopped then Batch.hold_open(batch) end

local launches = {}
Outbox.drafted = {}
for _, member in ipairs(request.members) do
  local key, draft = member.key, member.draft
  local known = key and (call('HGET', Batch.key(batch, 'keys'), key) or call('HGET', Batch.key(batch, 'children'), key))
  local clashes = key and not known and Batch.has_id(batch, key)
  table.insert(ids, clashes and '' or known or draft.id)
  if not (known or clashes or Job.get(draft.id)) then
    if key then call('HSET', Batch.key(batch, 'keys'), key, draft.id) end
    call('RPUSH', Batch.key(batch, 'order'), key or draft.id)
    draft.owner = {kind = 'member', id = batch.id, uid = batch.uid, key = key}
    table.insert(launches, draft)
    Outbox.drafted[draft.id] = true
  end
end
-- All are counted first, since one may end as it is launched.
if #launches > 0 and not batch.stopped then Batch.reopen(batch, true) end
batch.total = batch.total + #launches
for _, draft in ipairs(launches) do
  if batch.stopped then Job.finish(Job.create(draft), 'cancelled') else Job.launch(draft) end
end
return Outbox.reply({ids = ids, workers = Outbox.workers(request.members[#request.members].draft.route)})
