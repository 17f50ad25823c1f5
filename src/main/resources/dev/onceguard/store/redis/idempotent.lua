-- Claims a key, or spends a token: get it, compare it, delete it, and write its record.
-- KEYS: the record, this attempt's marker, and the token if there is one
-- ARGV: the new record, the lease (ms), the record's life (ms), the mode (HOLD, RERUN or SPEND),
--       the most bytes of an ended record to reply with
-- Reply: G + attempt number   granted
--        F + record           found, nothing written (the record is empty if the key holds no string)
--        L + record           the same, and nobody holds its lease
--        B + size             found an ended record that is bigger than that
--        J                    found a journal
--        M                    this attempt was already released
--        N                    no such token for this caller
local new = ARGV[1]
local found = get(KEYS[1])
if found and found:sub(1, 1) == '\2' then
  return 'J'
end
if found and (not found:find('^\1[RS]') or #found < 105) then
  return #found > tonumber(ARGV[5]) and struct.pack('>c1i4', 'B', #found) or 'F' .. found
end
if found and found:sub(1, 56) == new:sub(1, 56) then
  -- The driver sent this claim twice. Writing it again lets a WAIT on this socket cover it.
  overwrite(KEYS[1], found, 'KEEPTTL')
  return 'G' .. found:sub(65, 68)
end

local now = clock()
local number, refund = 1, new:sub(69, 77)

if found then
  local leaseEnd, lastNumber = struct.unpack('>i8i4', found, 57)
  if now < leaseEnd or found:sub(2, 2) == 'S' then
    return 'F' .. found
  end
  local none, before, asked = string.rep('\0', 16), found:sub(3, 18), new:sub(3, 18)
  local sameRequest = before == asked or before == none or asked == none
  local sameCaller = found:sub(19, 40) == new:sub(19, 40)
  if ARGV[4] ~= 'RERUN' or not sameRequest or not sameCaller then
    return 'L' .. found
  end
  number, refund = lastNumber + 1, found:sub(69, 77)
elseif KEYS[3] then
  local value = get(KEYS[3])
  if value ~= 'HI' and value ~= new:sub(19, 40) then
    return 'N'
  end
  local life = math.max(redis.call('PTTL', KEYS[3]), (struct.unpack('>i8', refund)))
  refund = struct.pack('>i8B', life, value == 'HI' and 1 or 0)
end

if redis.call('EXISTS', KEYS[2]) == 1 then
  return 'M'
end
-- A script does not roll back, so the write that can fail for want of memory comes before the delete.
redis.call('SET', KEYS[1], new:sub(1, 56) .. struct.pack('>i8i4', now + ARGV[2], number) .. refund .. new:sub(78), 'PX', ARGV[3])
if KEYS[3] then
  redis.call('DEL', KEYS[3])
end
return struct.pack('>c1i4', 'G', number)
