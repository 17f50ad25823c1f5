-- Says whether this server keeps what it is given. It asks INFO, since hosted services block CONFIG.
-- KEYS: any key of this server's, for routing
-- Reply: its maxmemory, its maxmemory-policy, whether it has an append-only file, and how many replicas it has,
--        separated by spaces. A ? stands for what it does not tell
local function field(section, name)
  local info = redis.pcall('INFO', section)
  return type(info) == 'string' and info:match('\n' .. name .. ':(%S+)') or '?'
end
return table.concat({
  field('memory', 'maxmemory'),
  field('memory', 'maxmemory_policy'),
  field('persistence', 'aof_enabled'),
  field('replication', 'connected_slaves'),
}, ' ')
