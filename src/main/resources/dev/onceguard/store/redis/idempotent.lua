-- Swaps what a name holds, if that is still what was seen. This is how a token is spent: get it, compare it, write its
-- record, and delete it, in one atomic step.
-- KEYS: the record, and the token if there is one
-- ARGV: the most bytes of a record that has ended to reply with
--       what was seen: its letter, as describe gives it; the first bytes of a record, or the value of a token; its life (ms)
--       what follows it: a record, or the value of a token, or neither; and its life (ms)
--       whether to write even if Redis is full (true or false)
--       the letter to reply with if it is written
-- Reply: that letter; or a letter and then what was found, as describe gives it
local room, seenKind, seen, seenLife, new, newToken, life, admitted, written = unpack(ARGV)

-- Redis refuses only a script's first write for want of memory, and never a DEL.
local function put(key, value, millis)
  if admitted ~= 'true' then
    redis.call('SET', key, value, 'PX', millis)
  elseif not add('SET', key, value, 'PX', millis) then
    redis.call('DEL', key)
    redis.call('SET', key, value, 'PX', millis)
  end
end

local record = get(KEYS[1])
local token = not record and KEYS[2] and get(KEYS[2])
local final = new:sub(2, 2) == 'F'
local same
if record then
  same = seenKind == 'F' and record:sub(1, math.max(1, #seen)) == seen
elseif token then
  same = seenKind == 'T' and token == seen and redis.call('PTTL', KEYS[2]) <= tonumber(seenLife)
else
  same = seenKind == 'N'
end

if not same then
  local head = final and 10 or 26
  if not record or new == '' or record:sub(1, head) ~= new:sub(1, head) then
    return 'N' .. describe(record, token, room)
  end
  if final then
    return written
  end
  -- This swap was sent twice. Writing its row again lets a WAIT on this socket cover it.
  admitted = 'true'
  put(KEYS[1], record, math.max(1, redis.call('PTTL', KEYS[1])))
  return written .. describe(record, token, room)
end

-- A script does not roll back, so the write that can fail comes before the delete.
if new ~= '' then
  put(KEYS[1], final and new or new:sub(1, 26) .. struct.pack('>i8', clock()) .. new:sub(35), life)
elseif newToken ~= '' then
  put(KEYS[2], newToken, life)
end
if record and new == '' then
  redis.call('DEL', KEYS[1])
elseif token and newToken == '' then
  redis.call('DEL', KEYS[2])
end
return written
