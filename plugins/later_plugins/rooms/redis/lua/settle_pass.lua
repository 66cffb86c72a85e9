-- Replaces the charge on a receipt with the true cost. Unlike `settle`, it must not be repeated.
-- Request: need (limit, cost, started, charge), amount.
-- Include: due
-- Full Redis: frees
local limit = Limit.get(request.need.limit)
Limit.settle(limit, request.need, request.need.started, request.amount)
