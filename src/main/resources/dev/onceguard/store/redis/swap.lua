-- Changes a record, if it is still as it was read.
-- KEYS: the record, a key that does not exist, and the token if there is one
-- ARGV: the record's first bytes, or none if it must be absent; in that case the token's value, or none if that must be
--       absent too; what follows it (RECORD, TOKEN or EMPTY); the value and the life (ms) of that; the reply if it is changed
-- Reply: that, or N if it is no longer as it was read
local found, value = get(KEYS[1]), ARGV[4]
local versioned = value:sub(1, 1) == '\2'
if versioned and found and found:sub(1, 26) == value:sub(1, 26) and found:sub(1, 26) ~= ARGV[1] then
  -- The driver sent this swap twice. Writing it again lets a WAIT on this socket cover it.
  overwrite(KEYS[1], found, 'KEEPTTL')
  return ARGV[6]
end
if ARGV[1] == '' then
  if found or (KEYS[3] and get(KEYS[3]) or '') ~= ARGV[2] then
    return 'N'
  end
elseif (found or ''):sub(1, #ARGV[1]) ~= ARGV[1] then
  return 'N'
end

if ARGV[3] ~= 'RECORD' then
  if ARGV[3] == 'TOKEN' then
    overwrite(KEYS[3], value, 'PX', ARGV[5])
  end
  redis.call('DEL', KEYS[1])
  return ARGV[6]
end
if versioned then
  value = value:sub(1, 26) .. struct.pack('>i8', clock()) .. value:sub(35)
end
if found then
  overwrite(KEYS[1], value, 'PX', ARGV[5])
else
  redis.call('SET', KEYS[1], value, 'PX', ARGV[5])
  if KEYS[3] then
    redis.call('DEL', KEYS[3])
  end
end
return ARGV[6]
