-- Finds the running job that was taken under a token.
-- Request: token. Result: id.
-- Include: records
-- Full Redis: reads
return {id = call('HGET', TAKEN, request.token) or nil}
