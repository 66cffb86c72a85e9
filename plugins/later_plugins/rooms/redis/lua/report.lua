-- Takes in what one reply said, for each of its rooms. See `RoomStore.report`.
-- Request: id, token, reports.
-- Include: replies, charged
-- Full Redis: frees
local job = charged_job(request.id, request.token)
for _, said in ipairs(request.reports) do
  local need, started = as_charged(job, said.need)
  local limit = Limit.get(need.limit)
  if said.more and said.cost then Limit.charge(limit, said.cost) end
  if said.remaining or said.size then
    local is_new = said.more or said.fresh or need.answered
    if started and not (need.answered or need.started) then
      need.answered, limit.answered = 1, (limit.answered or 0) + 1
    end
    QuotaUpdate.apply(limit, need, not is_new and started, said)
  end
  if started and said.cost and not (said.more or need.settled) then
    need.settled = true
    Limit.settle(limit, need, started, said.cost)
  end
end
if job then Job.save(job) end
