-- Sets or removes one hint of the index of due records.
-- KEYS: the index
-- ARGV: the hint; in how many ms it is due, or none to remove it; the score that it must still have, or 'later' if it must be
--       missing or not yet due, or none; the reply
-- Reply: that, or N if its score is another
if ARGV[3] ~= '' then
  local score = redis.call('ZSCORE', KEYS[1], ARGV[1])
  if score ~= ARGV[3] and not (ARGV[3] == 'later' and (not score or tonumber(score) > clock())) then
    return 'N'
  end
end
if ARGV[2] == '' then
  redis.call('ZREM', KEYS[1], ARGV[1])
elseif not add('ZADD', KEYS[1], clock() + ARGV[2], ARGV[1]) then
  -- Only work that has started has a hint. A full Redis refuses only a script's first write, and never a ZREM.
  redis.call('ZREM', KEYS[1], ARGV[1])
  redis.call('ZADD', KEYS[1], clock() + ARGV[2], ARGV[1])
end
return ARGV[4]
