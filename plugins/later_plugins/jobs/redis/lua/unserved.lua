-- Lists the routes of a broker that have a job to take, and no worker.
-- Request: broker.
-- Include: outbox
-- Full Redis: frees
local found, seen = {}, {}
for _, index in ipairs({'routes', 'routes:aside'}) do
  for _, each in ipairs(Outbox.routes(index, request.broker .. '|')) do
    local route = index == 'routes' and each or string.match(each, '^(.*)\n')
    local due = select(2, first(prefix .. 'rooms:due:' .. each)) or NEVER
    if not seen[route] and Outbox.workers_of(route) == 0 and (due <= now or Outbox.next(each, true)) then
      seen[route] = true
      table.insert(found, route)
    end
  end
end
return found
