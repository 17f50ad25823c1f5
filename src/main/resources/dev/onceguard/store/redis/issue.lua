-- Stores a token.
-- KEYS: the token
-- ARGV: its value, its time to live (ms)
-- Reply: Y
redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2])
return 'Y'
