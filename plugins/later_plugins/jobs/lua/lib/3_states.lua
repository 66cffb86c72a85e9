-- The job's states: scheduled -> waiting -> queued -> running -> succeeded | failed | cancelled | expired.
-- jobs/sqlite/states.py is the same machine.
local BRIEF, ASTRAY, MOST_LOSSES = 3600000, 30 * 86400000, 5

function Job.ask_owner(job, question, ...)
  local owner = job.owner and Owners[job.owner.kind]
  if owner and owner[question] then return owner[question](job, ...) end
  return true
end

-- Ends a job, and tells its owner in the same step. `seen` means that the host knows already.
function Job.finish(job, state, value, failure, seen)
  local key = Job.key(job.id)
  local published = job.state == 'queued' and call('ZSCORE', prefix .. 'sent:' .. job.route, job.id)
  local held = job.state ~= 'running' and not published
  if job.needs then Gate.leave(job, job.state == 'running' and state or nil) end
  Job.move(job, state)
  if job.route == Outbox.HERE then return Job.delete(job) end

  local keep = request.retention
  if state == 'succeeded' and job.brief and not job.copies then keep = math.min(keep, BRIEF) end
  if state == 'failed' and Job.pulled(job) then keep = request.dead_retention end  -- no host keeps a list of these
  -- Its message is still on the way, and only this record can stop it.
  job.astray = (published and not seen) or nil
  job.expires = now + (job.astray and math.max(keep, ASTRAY) or keep)
  if value then call('HSET', key, 'value', value) end
  if failure then call('HSET', key, 'failure', failure) end
  if held and job.adopted and not seen and not Job.pulled(job) then
    job.notice = true
    Outbox.add(job)
  end
  Job.ask_owner(job, 'ended', value, failure)
  if state == 'succeeded' and not failure then call('HDEL', key, 'payload', 'first') end
  ring('job:' .. job.id)
end

function Job.expire_if_late(job)
  if not job.deadline or now < job.deadline then return false end
  Job.finish(job, 'expired', nil, Job.failure('Expired', 'the job did not start before its deadline'))
  return true
end

-- Commits the start of an attempt, and returns the verdict.
function Job.start(job, token)
  if job.state == 'running' and job.token == token then
    Gate.undo(job)
  elseif job.state ~= 'queued' or job.retrying then
    if job.astray then
      job.astray, job.expires = nil, now + request.retention
      Job.save(job)
    end
    return {action = 'drop', state = job.state}
  elseif Job.expire_if_late(job) or (not Job.ask_owner(job, 'allows') and Job.cancel(job)) then
    return Job.start(job, token)
  end
  job.adopted, job.rerun = true, nil
  local passed, refusal = true, nil
  if job.needs then passed, refusal = Gate.start(job) end
  if not passed then
    Job.move(job, 'waiting', 'sent back')
    return {action = 'park', state = job.state}
  end
  if job.state ~= 'running' then Job.move(job, 'running') end
  job.token, job.lease, job.expires = token, request.lease, now + request.lease
  Job.save(job)
  return {
    action = 'run', state = job.state, refusal = refusal,
    owner = job.owner, keeps_result = job.keeps_result, needs = job.needs,
  }
end

-- Whether a worker's word on an attempt counts. A host can also end a job that it never started.
function Job.answers_to(job, attempt, token, state)
  if job.state == 'running' then return job.token == token end
  return job.state == 'queued' and job.attempt == attempt and ENDED[state]
end
