-- Launches one job, at most once for its id. With a key, it replaces or yields to the job that has that key.
-- A replacement takes the other's place in line. jobs/engine/keys.py is the same.
-- Request: draft, keep (true or "unfinished": yield rather than replace). The draft may have max_wait, must_publish
-- (it takes no place, since that would keep it from its broker), or be cancelled already.
-- Result: the id of the job that stands, and its live workers.
-- Include: states
local draft = request.draft
Outbox.drafted = {[draft.id] = true}
local job = Job.get(draft.id)

if not job and draft.key then
  local function keeps_key(holder)
    if request.keep ~= 'unfinished' then return request.keep end
    return holder.state == 'running' or not (ENDED[holder.state] or Job.expire_if_late(holder))
  end

  local function place_of(holder)
    if holder.place or holder.state ~= 'queued' or holder.held_by_host then return holder.place end
    local rank = holder.list == 'offered' and call('ZSCORE', Job.list_key(holder), holder.id)
    return rank and tonumber(rank) + (holder.priority or 0) * PRIORITY_RANK or holder.order
  end

  local function replace(holder)
    if holder.state == 'running' or ENDED[holder.state] then return end
    if not (holder.attempt > 0 or holder.postponed or holder.redelivered) then  -- or else it has started
      draft.first_change = holder.first_change or holder.created
    end
    draft.place = not draft.must_publish and place_of(holder) or nil
    draft.took_place = draft.place and true
    Job.cancel(holder, true)
  end

  local holder_id = call('HGET', prefix .. 'keys', draft.key)
  local holder = holder_id and Job.get(holder_id)
  if holder and keeps_key(holder) then
    job = holder
  else
    if holder then replace(holder) end
    local latest = draft.max_wait and math.max((draft.first_change or now) + draft.max_wait, now)
    draft.max_wait, draft.must_publish = nil, nil
    if latest and (draft.due or now + (draft.delay or 0)) > latest then draft.due = latest end
    call('HSET', prefix .. 'keys', draft.key, draft.id)
  end
end

if not job and draft.state == 'cancelled' then
  draft.state = nil
  job = Job.create(draft)
  Job.finish(job, 'cancelled')
end
job = job or Job.launch(draft)
return Outbox.reply({id = job.id, workers = Outbox.workers(job.route)})
