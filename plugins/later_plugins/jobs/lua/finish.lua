-- Records how an attempt ended, unless the job has moved on.
-- Request: completion. Result: whether it counted.
return Outbox.reply(Job.complete(request.completion))
