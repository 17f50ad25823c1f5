-- Comes before every script.

-- GET, where a key of another type reads as a damaged record. Any other error, such as an ACL's, stays an error.
local function get(key)
  local value = redis.pcall('GET', key)
  if type(value) ~= 'table' then
    return value
  end
  return value.err:find('WRONGTYPE') and '' or redis.call('GET', key)
end

-- SET for an attempt that Redis has admitted already, which must work even when Redis is full. Redis refuses only a
-- script's first write for want of memory, and never a DEL. The marker is a key that such an attempt does not have.
local function overwrite(...)
  if redis.pcall('SET', ...).err then
    redis.call('DEL', KEYS[2])
    redis.call('SET', ...)
  end
end

-- Redis's time, in epoch milliseconds.
local function clock()
  local time = redis.call('TIME')
  return time[1] * 1000 + math.floor(time[2] / 1000)
end

-- SET for something new. Returns false if Redis is full.
local function add(...)
  local problem = redis.pcall('SET', ...).err
  return not problem or (not problem:find('OOM ') and redis.call('SET', ...))
end

