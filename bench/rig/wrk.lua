-- Sends the requests of a file in turn, each as the next caller or one drawn by Zipf's law, and prints the outcome as JSON.
local heads, tails = {}, {}
local sent, callers, firstCaller, skewed

function init(args)
  callers, firstCaller, sent = tonumber(args[2]), tonumber(args[3]), tonumber(args[4])
  skewed = args[5] == 'true'
  math.randomseed(sent)
  for text in io.open(args[1]):read('*a'):gmatch('[^\f]+') do
    local head, tail = text:match('^(.-){caller}(.*)$')
    heads[#heads + 1], tails[#heads + 1] = head or text, tail
  end
end

function request()
  sent = sent + 1
  local index = sent % #heads + 1
  if not tails[index] then return heads[index] end
  local caller = skewed and math.floor((2 * callers + 1) ^ math.random() / 2 - 0.5) or sent % callers
  return heads[index] .. (firstCaller + caller) .. tails[index]
end

function done(summary, latency)
  local errors = summary.errors
  print(string.format(
    '{"requests":%d,"refused":%d,"broken":%d,"seconds":%f,"p50Ms":%f,"p99Ms":%f}',
    summary.requests, errors.status, errors.connect + errors.read + errors.write + errors.timeout,
    summary.duration / 1e6, latency:percentile(50) / 1000, latency:percentile(99) / 1000))
end
