-- Changes a record that has an owner, if it is still as it was read.
-- KEYS: the record, the attempt's marker, and the token if there is one
-- ARGV: its first 68 bytes, which end with its owner, lease and number; what follows it (RECORD, TOKEN or EMPTY);
--       the value and the life (ms) of that
-- Reply: Y changed, N it is no longer as it was read
if (get(KEYS[1]) or ''):sub(1, 68) ~= ARGV[1] then
  return 'N'
end
if ARGV[2] == 'RECORD' then
  overwrite(KEYS[1], ARGV[3], 'PX', ARGV[4])
  return 'Y'
end
if ARGV[2] == 'TOKEN' then
  overwrite(KEYS[3], ARGV[3], 'PX', ARGV[4])
end
redis.call('DEL', KEYS[1])
return 'Y'
