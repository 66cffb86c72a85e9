-- Some of the records whose time is up, and that no pump has deleted yet.
-- Request: start, count. Reply: jobs, more.
-- Include: stored
-- Full Redis: reads
local ended, jobs = prefix .. 'jobs:ended', {}
local stop = math.min(call('ZCOUNT', ended, '-inf', now_text), request.start + request.count)
for _, id in ipairs(stop > request.start and call('ZRANGE', ended, request.start, stop - 1) or {}) do
  jobs[#jobs + 1] = Stored.read(id)
end
return {jobs = jobs, more = stop == request.start + request.count}
