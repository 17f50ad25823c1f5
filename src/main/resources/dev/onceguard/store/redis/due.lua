-- Lists the hints that are due, the longest due first.
-- KEYS: the index
-- ARGV: the time (epoch ms) from which on; how many at most
-- Reply: each hint and its score, separated by spaces
return table.concat(redis.call('ZRANGEBYSCORE', KEYS[1], ARGV[1], clock(), 'WITHSCORES', 'LIMIT', 0, ARGV[2]), ' ')
