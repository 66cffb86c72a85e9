-- Turns leased events into jobs. Each job is made in the step that acknowledges its event, and so exactly once.
-- Request: stream, group, jobs ({offset, draft}; without a draft the event is only acknowledged), claim.
-- Include: jobs/states, groups
local stream = Log.get(request.stream)
local group = Group.get(stream, request.group)
for _, job in ipairs(group and request.jobs or {}) do
  local run = Group.overlapping(stream, group, job.offset, job.offset, 1)[1]
  if run then
    Group.finish(stream, group, run, job.offset, job.offset)
    if job.draft then Job.launch(job.draft) end
  end
end
if group then Group.commit(stream, group) end
return Outbox.reply(true)
