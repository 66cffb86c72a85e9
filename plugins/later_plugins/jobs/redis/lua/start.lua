-- Starts the attempt that a message names, once however many copies of it there are.
-- For the token that holds it already, it makes the start again: now, and in the rooms that its worker knows.
-- Request: id, attempt, token, again (there is no message), placement (rooms, rooms_digest, needs). Result: a verdict.
-- Include: states, allowance
-- Full Redis: decides
draw_on_allowance(request.again)
local job, placement = Job.get(request.id), request.placement
if not job or job.attempt < request.attempt then return {action = 'unknown', state = ''} end
local same_rooms = not placement or placement.rooms_digest == job.rooms_digest

if job.state == 'running' and job.token == request.token then
  Job.unstart(job, same_rooms)
elseif request.again then
  return Job.drop_verdict(job)
else
  Job.leave_broker(job)
  if job.attempt > request.attempt or job.state ~= 'queued' then return Job.drop_verdict(job) end
  if job.list == 'published' and job.published and not job.held_by_host then Outbox.note_progress(job) end
end

if placement and placement.rooms then Gate.declare(placement.rooms, true) end
if not same_rooms then job.needs, job.rooms_digest = placement.needs, placement.rooms_digest end
if Job.end_if_cannot_start(job) then return Job.drop_verdict(job) end
Job.start_or_line_up(job, request.token, same_rooms, same_rooms and 'sent back' or nil)
return Job.verdict(job)
