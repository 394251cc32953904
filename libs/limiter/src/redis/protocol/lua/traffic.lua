#!lua
-- A script of its own, through which workers tell each other whose traffic they serve: see outage/traffic-shares.ts.
-- Time is cut into rounds, which use the two keys in turn. A key holds its round's number, then a line for each worker.
-- The reply is the time left in this round, and the lines of the round before, to which nobody can add any more.
local line, roundMs = ARGV[1], tonumber(ARGV[2])
local clock = redis.call('TIME')
local now = clock[1] * 1000 + clock[2] / 1000
local round = math.floor(now / roundMs)

local function keyOf(number) return KEYS[number % 2 + 1] end
local function headerOf(number) return string.format('%d\n', number) end
local function hasBegun(number)
  return redis.call('GETRANGE', keyOf(number), 0, #headerOf(number) - 1) == headerOf(number)
end

if line ~= '' then
  if not hasBegun(round) then redis.call('SET', keyOf(round), headerOf(round), 'PX', 3 * roundMs) end
  redis.call('APPEND', keyOf(round), line)
end
local lines = hasBegun(round - 1) and redis.call('GETRANGE', keyOf(round - 1), #headerOf(round - 1), -1) or ''
return { math.ceil((round + 1) * roundMs - now), lines }
