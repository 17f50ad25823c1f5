-- Says which server this is.
-- KEYS: any key, for routing
-- Reply: its run_id, followed by ' cluster' if it is a cluster's node; nothing if it does not tell
local info = redis.pcall('INFO', 'server')
local id = type(info) == 'string' and info:match('run_id:(%S+)')
return id and id .. (info:find('_mode:cluster') and ' cluster' or '') or ''
