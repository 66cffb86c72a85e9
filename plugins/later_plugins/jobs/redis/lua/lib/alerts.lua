-- Raises an alert in the step that causes it, for a pump to deliver. jobs/engine/alerts.py is the same.
--   alerts  hash: <kind> -> how many have been raised, <kind>:<n> -> the facts of one of its latest few
local Alerts = {}

-- `facts` may have job (an id), limit, queue, until_time and detail.
function Alerts.raise(kind, facts, job)
  local key = prefix .. 'alerts'
  facts.time, facts.number = now, redis.pcall('HINCRBY', key, kind, 1)
  if type(facts.number) ~= 'number' then return end  -- damaged alerts stop no job
  if job then
    facts.job, facts.task, facts.queue = job.id, job.task, string.match(job.route, '|(.+)')
    for _, need in ipairs(job.needs or {}) do
      if string.sub(need.limit, -1) ~= ':' then facts.limit = facts.limit or need.limit end
    end
    facts.limit = facts.limit or (job.needs and job.needs[1].limit)
  end
  call('HSET', key, kind .. ':' .. int(facts.number % KEPT_ALERTS), cjson.encode(facts))
end

-- For a job that has failed or expired. A failure of its body is its host's to report.
function Alerts.ending(job, ran, seen, failure)
  if job.state == 'expired' then return Alerts.raise('expired', {}, job) end
  local sound, reason = pcall(cjson.decode, failure and #failure <= LARGE and failure or '')
  if ran and sound and reason.type == 'TimeLimitExceeded' and (job.losses or 0) < MOST_LOSSES then
    return  -- an item of a coalesced call, which has timed out as any job may
  end
  if ran and seen and not (sound and (reason.type == 'Lost' or reason.type == 'WorkerLostError')) then return end
  local detail = sound and (reason.type or '') .. ': ' .. (reason.message or '') or nil
  Alerts.raise(ran and 'lost' or 'failed_unrun', {detail = detail}, job)
end

-- For a provider's hold on a limit. The calls that were in flight repeat it, and raise no more.
function Alerts.pause(limit, before, time)
  if time - now >= LONG_PAUSE and time - (before or 0) >= LONG_PAUSE / 2 then
    Alerts.raise('long_pause', {limit = limit, until_time = time})
  end
end
