-- Drives wrk. Arguments: the mode, a prefix that is unique to this run, and the file with the body.
--   new     a new key each time
--   replay  the same 64 keys over and over
--   token   asks /issue for a token, then spends it
-- Every mode builds each request anew, so wrk's own share of the cores is the same for guarded and unguarded routes.
local mode, prefix, body, count, tokens = nil, nil, nil, 0, {}

function init(args)
  mode, prefix, body = args[1], args[2], io.open(args[3]):read('*a')
  if mode == 'token' then
    response = function(status, _, text)
      if status == 200 then
        table.insert(tokens, text)
      end
    end
  end
end

function request()
  count = count + 1
  local key = mode == 'replay' and 'replayed-' .. count % 64 or string.format('%s%012d', prefix, count)
  if mode == 'token' then
    key = table.remove(tokens)
    if not key then
      return wrk.format('POST', '/issue', {}, '')
    end
  end
  return wrk.format('POST', nil, { ['Content-Type'] = 'application/json', ['Idempotency-Key'] = key }, body)
end

function done(summary, latency)
  local e = summary.errors
  print(string.format('{"requests":%d,"micros":%d,"errors":%d,"p50":%d,"p99":%d}', summary.requests, summary.duration,
    e.connect + e.read + e.write + e.status + e.timeout, latency:percentile(50), latency:percentile(99)))
end
