-- Reads a record, or else its token.
-- KEYS: the record, and the token if there is one
-- ARGV: the most bytes of a record that has ended to reply with
-- Reply: as describe gives it
local record = get(KEYS[1])
return describe(record, not record and KEYS[2] and get(KEYS[2]), ARGV[1])
