-- One look by a caller who waits in place: joins the line, or keeps the place for another lease, and starts if it may.
-- It starts the callers ahead of it too, so a dead one holds nobody up, and does a pump's work, as there may be none.
-- Request: draft, token. Reply: a verdict, and the milliseconds until something is due.
-- The draft's `inside` names the running job that asks, and says whether it `stays` if it has to wait.
-- Include: jobs/states, gate
local draft, inside = request.draft, request.draft.inside or {stays = true}
draft.inside = nil

-- Gives a new turn its job's place in line. True if the job was started with this turn in hand.
local function inherit(turn)
  local job = inside.id and Job.get(inside.id)
  if not (job and job.turns and job.state == 'running' and job.token == inside.token) then return false end
  if not inside.stays then turn.place = job.place end  -- two that wait may not share a place
  if job.turns.limit ~= turn.needs[1].limit then return false end
  job.turns.limit = nil
  local held, own = {}, {}
  for _, need in ipairs(job.needs or {}) do table.insert(need.entered and held or own, need) end
  if held[1] then
    Gate.undo({id = job.id, needs = held, charged = job.charged}, true)
    job.needs, job.charged = own[1] and own, own[1] and job.charged
  end
  Job.save(job)
  turn.front = true
  return true
end

Gate.declare(draft.rooms, true, true)
local turn, next_time = Job.get(draft.id), now
local had_turn = turn and turn.state == 'running'
if had_turn then Job.unstart(turn, true) end
if not turn then
  turn = Job.create(draft)
  had_turn = inherit(turn)
end
turn.deadline = now + request.lease
Job.save(turn)
if turn.state ~= 'waiting' then Job.start_or_line_up(turn, request.token, had_turn) end

if turn.state == 'waiting' then next_time = Job.tick(CALLER_BUDGET) else Limit.forget_idle(CALLER_BUDGET) end
for _ = 1, MOST_CALLERS_STARTED do
  local first_caller = turn.state == 'waiting' and Gate.next(HERE_ROUTE, {})
  if not first_caller then break end
  Job.start(first_caller, request.token)
  if first_caller ~= turn then Outbox.notify_workers(HERE_ROUTE) end
end
if turn.state == 'waiting' and not inside.stays then
  Job.cancel(turn)
  for name in pairs(draft.rooms) do
    Room.get(name).entered = true
    Room.save(Room.get(name))
  end
end
next_time = math.min(next_time, select(2, first(Due.key(HERE_ROUTE))) or NEVER)
return {verdict = Job.verdict(turn), wait = math.max(next_time - now, 0)}
