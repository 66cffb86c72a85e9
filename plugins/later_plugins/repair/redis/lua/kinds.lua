-- Forgets those of some kinds whose last jobs have lost their records.
-- Request: kinds.
-- Include: findings
-- Full Redis: frees
for _, kind in ipairs(request.kinds) do
  if request.repair and not Index.has_jobs(kind) then call('SREM', JOB_KINDS, kind) end
end
return found
