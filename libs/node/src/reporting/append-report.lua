#!lua
-- Adds a report to a stream, and drops the oldest where the stream would pass its size.
-- An entry's first field is the length of all reports up to and including its own.
local stream, report, max_bytes, ttl_ms = KEYS[1], ARGV[1], tonumber(ARGV[2]), ARGV[3]

local newest = redis.call('XREVRANGE', stream, '+', '-', 'COUNT', 1)[1]
local total = (newest and tonumber(newest[2][2]) or 0) + #report
local id = redis.call('XADD', stream, '*', 'total', total, 'report', report)
redis.call('PEXPIRE', stream, ttl_ms)

while true do
  local oldest = redis.call('XRANGE', stream, '-', '+', 'COUNT', 1)[1]
  local held = total - tonumber(oldest[2][2]) + #oldest[2][4]
  if oldest[1] == id or held <= max_bytes then return id end
  redis.call('XDEL', stream, oldest[1])
end
