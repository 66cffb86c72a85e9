-- Records how an attempt ended, unless the job has moved on.
-- Request: completion. Result: whether it counted.
-- Include: states, allowance
-- Full Redis: decides
draw_on_allowance(true)
return Outbox.reply(Job.complete(request.completion))
