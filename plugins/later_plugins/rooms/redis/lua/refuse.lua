-- Holds the limits of a caller who waited in place, or of a coalesced call, when the provider has refused it.
-- Request: id, token, needs, wait, guessed.
-- Include: due, charged
-- Full Redis: frees
local job, charges, names = charged_job(request.id, request.token), {}, {}
for index, given in ipairs(request.needs) do
  local need, started = as_charged(job, given)
  charges[index], names[index] = {need = need, started = started}, string.match(need.limit, '^[^:]*')
end
Tally.in_rooms('refused', names)
Limit.refuse(charges, now + request.wait, request.guessed or request.wait < NO_WAIT)
