-- Picks the records that are running, in doubt or damaged.
-- KEYS: the records
-- Reply: the names of those, separated by spaces
local settled = { ['\1D'] = true, ['\1S'] = true, ['\2D'] = true, ['\3D'] = true, ['\3F'] = true }
local open = {}
for _, name in ipairs(KEYS) do
  if not settled[redis.pcall('GETRANGE', name, 0, 1)] and not settled[(get(name) or '\1D'):sub(1, 2)] then
    open[#open + 1] = name
  end
end
return table.concat(open, ' ')
