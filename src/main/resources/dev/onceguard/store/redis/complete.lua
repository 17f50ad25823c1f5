-- Ends the owner's running record as done or in doubt, or its journal as done. It writes it again if Redis has lost it.
-- KEYS: the record, this attempt's marker, and the token if there is one
-- ARGV: the owner, the ended record without its answer, the retention (ms), the answer
-- Reply: Y the record says what this attempt sent, N it has passed out of this attempt's hands
local ended = ARGV[2] .. ARGV[4]
local found = get(KEYS[1])
if not found then
  if redis.call('EXISTS', KEYS[2]) == 1 then
    return 'N'
  end
elseif found:sub(1, 18) == '\2R' .. ARGV[1] then
  if ended:sub(2, 2) == 'U' then
    return 'N'
  end
elseif found:sub(1, 2) ~= '\1R' or found:sub(41, 56) ~= ARGV[1] then
  local sentBefore = found == ended or (ended:sub(2, 2) == 'U' and found:sub(1, 56) == ended:sub(1, 56))
  return sentBefore and 'Y' or 'N'
elseif ended:sub(2, 2) == 'U' then
  -- Keep the attempt number and the token's refund, which only the claim knew.
  ended = '\1U' .. found:sub(3)
end
overwrite(KEYS[1], ended, 'PX', ARGV[3])
if KEYS[3] then
  redis.call('DEL', KEYS[3])
end
return 'Y'
