-- Launches one job, at most once for its id. With a key, it replaces or yields to the job that has that key.
-- Request: draft, keep (yield rather than replace). Result: the id of the job that stands, and its live workers.
-- Include: states
local draft = request.draft
Outbox.drafted = {[draft.id] = true}
local holder = draft.key and call('HGET', prefix .. 'keys', draft.key)
local job = Job.get(draft.id)
if not job then
  job = holder and Job.get(holder)
  if not (job and request.keep) then
    if job then Job.cancel(job) end
    if draft.key then call('HSET', prefix .. 'keys', draft.key, draft.id) end
    job = Job.launch(draft)
  end
end
return Outbox.reply({id = job.id, workers = Outbox.workers(job.route)})
