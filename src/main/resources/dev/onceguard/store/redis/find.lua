-- Reads a record. For a release it first bars the attempt, so that no claim of its own can come after what this reads.
-- KEYS: the record, the attempt's marker, and the token if there is one (unused)
-- ARGV: the marker's life (ms), or 0 to leave none
-- Reply: N + the time (ms)                        none
--        F + the time + its life (ms) + record    the record is empty if the key holds no string
--        B + the same, with only its first bytes  it is big and has no owner, so nothing will change it
if ARGV[1] ~= '0' then
  -- A full Redis gets no marker: it refuses a late claim anyway, and markers would keep it full.
  add(KEYS[2], '', 'PX', ARGV[1])
end
local found = get(KEYS[1])
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
if not found then
  return struct.pack('>c1i8', 'N', now)
end
local big = #found > 1024 and not found:find('^\1[RUS]')
return struct.pack('>c1i8i8', big and 'B' or 'F', now, redis.call('PTTL', KEYS[1])) .. (big and found:sub(1, 2) or found)
