-- Checks that none of some keys, which are collections, has been overwritten with text.
-- What one held is then repaired as if it had been deleted.
-- Request: keys.
-- Include: findings
-- Full Redis: frees
for _, key in ipairs(request.keys) do
  if call('TYPE', prefix .. key).ok == 'string' and finds('overwritten', key) then call('UNLINK', prefix .. key) end
end
return found
