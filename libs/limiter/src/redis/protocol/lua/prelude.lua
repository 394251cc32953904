-- script.ts joins these files into the counting script: this one, the algorithms, then batch.lua.
local call, encode, decode, format = redis.call, struct.pack, struct.unpack, string.format
local floor, ceil, min, max = math.floor, math.ceil, math.min, math.max

-- As in algorithms/parameters.ts.
local MAX_DEBT_MS, SMALL_CLOCK_STEP_MS = 31 * 86400000, 60000

local clock = call('TIME')
local now = clock[1] * 1000 + clock[2] / 1000
