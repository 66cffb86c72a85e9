-- Notes the provider's own count. It holds beside earlier ones, so it can only tighten.
-- Request: limit, remaining, reset (milliseconds).
-- Include: records
-- Full Redis: frees
local limit, kept = Limit.get(request.limit), {}
table.insert(limit.observed, {remaining = request.remaining, expires = now + request.reset, charges = limit.charges})
table.sort(limit.observed, function(a, b)
  if a.expires ~= b.expires then return a.expires > b.expires end
  return a.remaining < b.remaining
end)
for _, seen in ipairs(limit.observed) do
  local last = kept[#kept]
  if seen.expires > now and (not last or seen.remaining < last.remaining) then
    if #kept < MOST_OBSERVED then
      table.insert(kept, seen)
    else
      last.remaining, last.charges = seen.remaining, limit.charges
    end
  end
end
limit.observed = kept
Limit.save(limit)
