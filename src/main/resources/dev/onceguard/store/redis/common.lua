-- Comes before every script.

-- GET, where a key of another type reads as a damaged record. Any other error, such as an ACL's, stays an error.
local function get(key)
  local value = redis.pcall('GET', key)
  if type(value) ~= 'table' then
    return value
  end
  return value.err:find('WRONGTYPE') and '' or redis.call('GET', key)
end

-- Redis's time, in epoch milliseconds.
local function clock()
  local time = redis.call('TIME')
  return time[1] * 1000 + math.floor(time[2] / 1000)
end

-- Makes a write that needs memory. Returns false if Redis is full.
local function add(...)
  local reply = redis.pcall(...)
  return type(reply) ~= 'table' or not reply.err or (not reply.err:find('OOM ') and redis.call(...))
end

-- Says what a name holds, given its record and else its token: a letter, the time (ms), the life that is left (ms), and more.
--   N  nothing
--   T  a token that is not spent, and its value
--   F  a record, which is empty if the key holds no string
--   B  a record that has ended and has more bytes than there is room for, and their number
local function describe(record, token, room)
  if not record then
    return token and struct.pack('>c1i8i8', 'T', 0, redis.call('PTTL', KEYS[2])) .. token or struct.pack('>c1i8i8', 'N', 0, 0)
  end
  local life, kind = redis.call('PTTL', KEYS[1]), record:sub(1, 2)
  if kind ~= '\3F' and kind ~= '\1D' then
    return struct.pack('>c1i8i8', 'F', clock(), life) .. record
  end
  return #record > tonumber(room) and struct.pack('>c1i8i8i4', 'B', 0, life, #record) or struct.pack('>c1i8i8', 'F', 0, life) .. record
end
