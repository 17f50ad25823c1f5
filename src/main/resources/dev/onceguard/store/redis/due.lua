-- Lists the hints that are due, the longest due first.
-- KEYS: the index
-- ARGV: how many at most
-- Reply: each hint and its score, separated by spaces
return table.concat(redis.call('ZRANGEBYSCORE', KEYS[1], '-inf', clock(), 'WITHSCORES', 'LIMIT', 0, ARGV[1]), ' ')
