-- Stores a run with its whole graph, once for its id, and launches a share of its first steps.
-- Request: run (a new record), parts. Result: more (chores are left).
-- Include: workflows
local run = Run.get(request.run.id)
if not run then
  run = request.run
  run.created = now
  for name, text in pairs(request.parts) do call('HSET', Run.key(run.id), name, text) end
  call('ZADD', prefix .. 'runs', int(now), run.id)
  Run.plan(run, 'release', 'roots')
end
Run.work(run)
return Outbox.reply({more = run.todo > 0})
