-- Reads a record.
-- KEYS: the record (the marker and the token follow, unused)
-- Reply: N + the time (ms)                         none
--        F + the time + its life (ms) + record     the record is empty if the key holds no string
local found = get(KEYS[1])
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
if not found then
  return struct.pack('>c1i8', 'N', now)
end
return struct.pack('>c1i8i8', 'F', now, redis.call('PTTL', KEYS[1])) .. found
