-- The sets by which jobs are found, which jobs/index.py describes.
--   index:<name>  sorted set: jobs, by position
--   jobs:kinds    set: the kinds that have a job
-- Include: common
local Index = {}
local INDEX, JOB_KINDS = prefix .. 'index:', prefix .. 'jobs:kinds'
local last_filing, last_kind, added_kind

-- The ids of the limits that are needed, joined by commas.
function Index.limits(needs)
  if not (needs and needs[1]) then return nil end
  local ids = needs[1].limit
  for at = 2, #needs do ids = ids .. ',' .. needs[at].limit end
  return ids
end

-- The limit of a coalesced item's own key, if it gathers under its rooms' keys too. See keyed_limits.
function Index.own_limit(ids)
  if not (ids and string.find(ids, '%23items:', 1, true)) then return nil end
  local earlier, gathering = string.match(ids, '^(.*),([^,]*%%23items:[^,]*)$')
  local others = ''
  for key in string.gmatch(earlier or '', ':([^,]+)') do others = others .. '/' .. key end
  if others ~= '' and string.sub(gathering, -#others) == others then return string.sub(gathering, 1, -#others - 1) end
end

-- The fields that decide a job's sets, as they are now.
function Index.filing(job)
  local ids, owner = Index.limits(job.needs) or job.limits, job.owner
  return {
    state = job.state, task = job.task, route = job.route, limits = ids, order = job.order or 0,
    died = job.died, tags = job.tags, key = job.key, batch = owner and owner.kind == 'member' and owner.id,
  }
end

-- The jobs of one step are mostly alike, so the last answer is kept.
function Index.kind(filing)
  local last = last_filing
  if not (last and last.task == filing.task and last.route == filing.route and last.limits == filing.limits) then
    last_filing = filing
    last_kind = cjson.encode({filing.task, filing.route, (string.gsub(filing.limits or '', ':[^,]*', ''))})
  end
  return last_kind
end

-- Most changes are of the state alone, and take two commands.
function Index.update(id, old, new)
  if old and old.task == new.task and old.route == new.route and old.limits == new.limits and old.batch == new.batch
    and old.died == new.died then
    if old.state == new.state then return end
    local kind = Index.kind(new)
    if call('ZREM', INDEX .. old.state .. ':' .. kind, id) == 1 then
      return call('ZADD', INDEX .. new.state .. ':' .. kind, int(new.order), id)
    end
  end
  if old then Index.remove(id, old) end
  Index.add(id, new)
end

local function escaped(character)
  return string.format('%%%02X', string.byte(character))
end

-- A job's position in each of its sets, and its kind.
function Index.entries(filing)
  local kind, order = Index.kind(filing), filing.order
  local entries = {[filing.state .. ':' .. kind] = order}
  if filing.died then entries['dead:' .. kind] = filing.died * 1000 + order % 1000 end
  if filing.route == HERE_ROUTE then return entries, kind end
  for _, tag in ipairs(filing.tags or {}) do entries['tag:' .. tag] = order end
  for key in string.gmatch(filing.limits or '', ':([^,]+)') do entries['key:' .. key] = order end
  local own = Index.own_limit(filing.limits)
  if own then entries['key:' .. string.match(own, ':(.*)')] = order end
  if filing.key then entries['key:' .. string.gsub(filing.key, '[^A-Za-z0-9_.~-]', escaped)] = order end
  if filing.batch then entries['batch:' .. filing.batch] = order end
  return entries, kind
end

function Index.add(id, filing)
  local entries, kind = Index.entries(filing)
  for name, position in pairs(entries) do call('ZADD', INDEX .. name, int(position), id) end
  if kind ~= added_kind then call('SADD', JOB_KINDS, kind) end
  added_kind = kind
end

function Index.has_jobs(kind)
  for state in string.gmatch('scheduled waiting queued running succeeded failed cancelled expired', '%a+') do
    if call('EXISTS', INDEX .. state .. ':' .. kind) == 1 then return true end
  end
  return false
end

function Index.remove(id, filing)
  local entries, kind = Index.entries(filing)
  for name in pairs(entries) do call('ZREM', INDEX .. name, id) end
  if call('EXISTS', INDEX .. filing.state .. ':' .. kind) == 0 and not Index.has_jobs(kind) then
    call('SREM', JOB_KINDS, kind)
    added_kind = nil
  end
end
