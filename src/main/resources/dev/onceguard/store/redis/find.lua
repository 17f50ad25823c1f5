-- Reads a record. For a release it first bars the attempt, so that no claim of its own can come after what this reads.
-- KEYS: the record, the attempt's marker, and the token if there is one
-- ARGV: the marker's life (ms), or 0 to leave none; the most bytes of a done record to reply with
-- Reply: one of these letters, the time (ms), the life that is left (ms), and what was found
--        N  nothing
--        T  a token that is not spent
--        F  a record, which is empty if the key holds no string
--        B  the first bytes of a record that is bigger than that
if ARGV[1] ~= '0' then
  -- A full Redis gets no marker: it refuses a late claim anyway, and markers would keep it full.
  add(KEYS[2], '', 'PX', ARGV[1])
end
local kind, key, found = 'F', KEYS[1], get(KEYS[1])
if not found and KEYS[3] then
  kind, key, found = 'T', KEYS[3], get(KEYS[3])
end
if not found then
  return struct.pack('>c1i8i8', 'N', clock(), 0)
end
if #found > tonumber(ARGV[2]) and not found:find('^\1[RUS]') and not found:find('^\2') then
  kind, found = 'B', found:sub(1, 2)
end
return struct.pack('>c1i8i8', kind, clock(), redis.call('PTTL', key)) .. found
