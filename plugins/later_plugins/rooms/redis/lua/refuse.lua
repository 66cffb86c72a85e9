-- Holds the limits of a caller who waited in place, and whom the provider has refused.
-- Request: id, needs, wait, guessed.
-- Include: due, charged
-- Full Redis: frees
local job = charged_job(request.id, 'here')
local guessed = request.guessed or request.wait < NO_WAIT
for _, given in ipairs(request.needs) do
  local need, started = as_charged(job, given)
  Limit.refuse(Limit.get(need.limit), need, started, now + request.wait, guessed)
end
