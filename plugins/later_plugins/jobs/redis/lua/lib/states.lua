-- The job's states: scheduled -> waiting or queued -> running -> succeeded | failed | cancelled | expired.
-- jobs/engine/states.py is the same machine.
-- Include: records, alerts, tally, outbox, plugins, launches
local SHORT_VALUE = 512  -- bytes

function Job.ask_owner(job, question, fact, other_fact)
  local owner = job.owner and Owners[job.owner.kind]
  if owner and owner[question] then return owner[question](job, fact, other_fact) end
  return true
end

-- Sets when an ended record goes, and drops the arguments once nothing can need them.
local function retain(job)
  local keep = request.retention
  if job.state == 'succeeded' and job.short_retention then keep = math.min(keep, SHORT_RETENTION) end
  if job.state == 'failed' then keep = request.dead_retention end
  local awaited = job.unannounced and (job.known_to_host or job.introduced)  -- a chord may wait for it
  -- Only this record can stop a message that is still on the way.
  if job.in_broker or awaited then keep = math.max(keep, LONGEST_IN_BROKER) end
  job.delete_at = now + keep
  if not (job.state == 'failed' or job.state == 'expired' or awaited) then
    Job.weigh_freed(job)
    call('HDEL', Job.key(job.id), 'payload', 'first')
    job.needs, job.rooms_digest, job.large, job.turns = nil, nil, nil, nil
  end
  Job.save(job)
end

-- Frees what a job holds in its rooms, whether it waits or runs. Their breakers count an `outcome`.
function Job.release(job, outcome)
  if job.needs then Gate.leave(job, outcome) end
end

-- Ends a job, and tells its owner in the same step. `seen` means that the host knows already.
function Job.finish(job, state, value, failure, seen)
  local ran = job.state == 'running'
  Job.release(job, ran and state or nil)
  -- Its batch or run cannot have its result.
  if failure and state == 'succeeded' and job.owner then state = 'failed' end
  Job.move(job, state)
  if job.route == HERE_ROUTE then return Job.delete(job) end
  if state == 'failed' or state == 'expired' then Alerts.ending(job, ran, seen, failure) end
  job.place, job.front, job.set_aside, job.held_by_host, job.published = nil, nil, nil, nil, nil
  job.value = value and #value <= SHORT_VALUE and value or nil
  if value and not job.value then call('HSET', Job.key(job.id), 'value', value) end
  if failure then call('HSET', Job.key(job.id), 'failure', failure) end
  Bytes.added = Bytes.added + (#(value or '') + #(failure or '')) * (job.owner and 2 or 1)  -- an owner keeps a copy
  if not (seen or Job.is_local(job)) then
    job.unannounced = true
    Outbox.offer(job)
  end
  Job.ask_owner(job, 'ended', value, failure)
  retain(job)
  notify('job:' .. job.id)
end

-- Notes that the host knows of a job's end.
function Job.announce(job)
  job.unannounced = nil
  Job.unlist(job)
  retain(job)
end

-- The verdict on a message that must not run.
function Job.drop_verdict(job)
  if ENDED[job.state] then retain(job) end
  return {action = 'drop', state = job.state}
end

function Job.leave_broker(job)
  job.in_broker = (job.in_broker or 0) > 1 and job.in_broker - 1 or nil
  Job.save(job)
end

function Job.expire_if_late(job)
  if not job.deadline or now < job.deadline then return false end
  Job.finish(job, 'expired', nil, Job.failure('Expired', 'the job did not start before its deadline'))
  return true
end

function Job.is_forbidden(job)
  return (job.state and not Job.ask_owner(job, 'allows')) or (job.needs and Gate.has_cancelled(job))
end

-- Ends a job that may no longer start, and returns whether it did.
function Job.end_if_cannot_start(job)
  return (Job.is_forbidden(job) and Job.cancel(job)) or Job.expire_if_late(job)
end

function Job.verdict(job)
  if job.state ~= 'running' then return {action = 'park', state = job.state} end
  local verdict = {
    action = 'run', state = job.state, owner = job.owner, keeps_result = job.keeps_result, needs = job.needs,
    rooms_digest = job.rooms_digest, turns = job.turns,
  }
  if job.needs then verdict.rules, verdict.refusal = Gate.terms(job) end
  return verdict
end

-- Starts an attempt whose limits allow it, and charges them.
function Job.start(job, token)
  if job.needs then Gate.start(job) end
  Job.move(job, 'running')
  job.introduced = not job.known_to_host and (job.rerun and 'rerun' or 'new') or nil
  job.known_to_host, job.rerun, job.held_by_host, job.lost_token = true, nil, nil, nil
  job.token, job.lease, job.lease_ends = token, request.lease, now + request.lease
end

-- Starts a job if its limits have the capacity. Unless it `had_turn` already, it passes nobody who waits.
function Job.start_or_line_up(job, token, had_turn, detail)
  if not job.needs or (had_turn and Gate.allows or Gate.is_open)(job) then return Job.start(job, token) end
  Job.line_up(job, detail)
end

-- Takes back a start whose body has not begun. `quietly`, if it is about to be made again.
function Job.unstart(job, quietly)
  if not Tally.is_unplaced(job) then job.counted = true end  -- see keep_start
  if job.needs then Gate.undo(job, quietly) end
  job.state, notes[job.id].history = 'queued', string.match(notes[job.id].history, '^(.*\n).') or ''
end

-- Records how an attempt ended (Completion in jobs/attempts.py), unless the job has moved on. True if it counted.
function Job.complete(completion)
  local job, state = Job.get(completion.id), completion.state
  if not job then return false end
  if job.state == 'running' then
    if job.token ~= completion.token then return false end
    if completion.unstarted then Job.unstart(job) end
  elseif state == 'announced' then
    if job.unannounced and job.attempt == completion.attempt then Job.announce(job) end
    return true
  elseif job.lost_token == completion.token and job.state == 'failed' and completion.next then
    job.unannounced = true  -- its host now shows a retry that will not come
    Outbox.offer(job)
    return false
  elseif job.lost_token == completion.token and job.state ~= 'cancelled'
    and (state == 'succeeded' or (state == 'returned' and completion.unstarted and job.state == 'failed')) then
    job.lost_token = nil  -- its worker was alive after all
    if ENDED[job.state] then Job.reopen(job, true) end
  elseif not (ENDED[state] and job.state == 'queued' and job.attempt == completion.attempt and not job.lost_token) then
    return false  -- but a host can end a job that it never started
  end
  if ENDED[state] then
    Job.finish(job, state, completion.value, completion.failure, not completion.unseen)
  else
    Job.put_back(job, completion)
  end
  return true
end
