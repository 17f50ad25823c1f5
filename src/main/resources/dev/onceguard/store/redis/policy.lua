-- Reads this server's eviction policy from INFO, since hosted services block CONFIG.
-- KEYS: any key of this server's, for routing
-- Reply: the policy, or unknown
local info = redis.pcall('INFO', 'memory')
return type(info) == 'string' and info:match('maxmemory_policy:([%w-]+)') or 'unknown'
