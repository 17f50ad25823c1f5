-- Remembers that every server of a prefix has been seen to persist. The mark has no time to live.
-- KEYS: the mark
-- ARGV: whether they all persist now (true or false)
-- Reply: Y if they do or once did, else N
if redis.call('EXISTS', KEYS[1]) == 1 then
  return 'Y'
end
if ARGV[1] ~= 'true' then
  return 'N'
end
-- A server that is full or read-only gets its mark the next time.
redis.pcall('SET', KEYS[1], '1')
return 'Y'
