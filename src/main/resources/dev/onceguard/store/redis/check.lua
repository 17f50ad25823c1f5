-- Tries each command that a claim needs.
-- KEYS: a spare key of this server's
-- Reply: Y, or N if this server is full
if not add('SET', KEYS[1], '', 'PX', 1000) then
  return 'N'
end
redis.call('TIME')
for _, command in ipairs({ 'GET', 'EXISTS', 'PTTL', 'DEL' }) do
  redis.call(command, KEYS[1])
end
return 'Y'
