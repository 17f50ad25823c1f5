-- Takes one step of a SCAN over this server's records, and names those that are running or in doubt.
-- KEYS: any key of this server's, for routing
-- ARGV: the cursor, the pattern, how many keys to look at
-- Reply: the next cursor and the names, separated by spaces
local step = redis.call('SCAN', ARGV[1], 'MATCH', ARGV[2], 'COUNT', ARGV[3])
local reply = { step[1] }
for _, name in ipairs(step[2]) do
  local head = redis.pcall('GETRANGE', name, 0, 1)
  if head == '\1R' or head == '\1U' then
    reply[#reply + 1] = name
  end
end
return table.concat(reply, ' ')
