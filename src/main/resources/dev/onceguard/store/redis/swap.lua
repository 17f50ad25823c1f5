-- Changes a record, if it is still as it was read. Its first 68 bytes tell: they end with its owner, lease and number.
-- KEYS: the record, the attempt's marker, and the token if there is one
-- ARGV: N if there was no record, else F + those bytes; the marker's life (ms), or 0 to leave none;
--       what follows the record (SAME, RECORD, TOKEN or EMPTY); the value and the life (ms) of that
-- Reply: Y changed, N it is no longer as it was read
local found = get(KEYS[1])
if (found and 'F' .. found:sub(1, 68) or 'N') ~= ARGV[1] then
  return 'N'
end
if ARGV[2] ~= '0' then
  -- A full Redis gets no marker: it refuses a late claim anyway, and markers would keep it full.
  add(KEYS[2], '', 'PX', ARGV[2])
end
if ARGV[3] == 'RECORD' then
  overwrite(KEYS[1], ARGV[4], 'PX', ARGV[5])
elseif ARGV[3] ~= 'SAME' then
  if ARGV[3] == 'TOKEN' then
    overwrite(KEYS[3], ARGV[4], 'PX', ARGV[5])
  end
  redis.call('DEL', KEYS[1])
end
return 'Y'
