-- Runs a failed or expired job again, from its first message.
-- Request: id. Result: whether there was such a job.
-- Include: states
local job = Job.get(request.id)
if not job or (job.state ~= 'failed' and job.state ~= 'expired') then return Outbox.reply(false) end
Job.reopen(job)
Job.launch(Job.redraft(job), true)
return Outbox.reply(true)
