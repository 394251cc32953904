-- The sliding log of algorithms/sliding-log.ts, in a sorted set whose scores are times.
-- A member is the running total and its own units, big-endian so that entries of one instant sort in order.
local ENTRY = '>dd'
-- Taking units out of an entry rewrites every later one, so a return does that only near the end of the log.
local MAX_REWRITTEN_ENTRIES = 32

local function entryAt(key, rank)
  local found = call('ZRANGE', key, rank, rank, 'WITHSCORES')
  if not found[1] then return nil end
  local total, units = decode(ENTRY, found[1])
  return { total = total, units = units, time = tonumber(found[2]) }
end

local function readEnds(state)
  state.oldest = entryAt(state.key, 0)
  state.newest = state.oldest and entryAt(state.key, -1)
end

local function append(state, units, time)
  local newest = state.newest
  local entry = { total = units, units = units, time = time }
  if newest then entry.total = newest.total + units end
  call('ZADD', state.key, entry.time, encode(ENTRY, entry.total, units))
  state.oldest, state.newest = state.oldest or entry, entry
end

-- Takes units out of the newest entries that are no later than `time`, and lowers the totals after them.
local function removeNewest(state, units, time)
  local kept = {}
  while units > 0 do
    local popped = call('ZPOPMAX', state.key)
    if not popped[1] then break end
    local _, own = decode(ENTRY, popped[1])
    local at = tonumber(popped[2])
    local taken = at <= time and min(own, units) or 0
    units = units - taken
    if own > taken then kept[#kept + 1] = { units = own - taken, time = at } end
  end
  readEnds(state)
  for index = #kept, 1, -1 do append(state, kept[index].units, kept[index].time) end
end

local function removeOldest(state, units)
  while units > 0 do
    local popped = call('ZPOPMIN', state.key)
    if not popped[1] then break end
    local total, own = decode(ENTRY, popped[1])
    if own > units then call('ZADD', state.key, popped[2], encode(ENTRY, total, own - units)) end
    units = units - own
  end
  readEnds(state)
end

local function stepBack(state, params)
  local key = state.key
  call('ZREMRANGEBYSCORE', key, now + max(params.windowMs, SMALL_CLOCK_STEP_MS) + 0.001, '+inf')
  for _, member in ipairs(call('ZRANGE', key, now, '+inf', 'BYSCORE')) do call('ZADD', key, now, member) end
  readEnds(state)
  state.changed = true
end

function Log.load(_, params, key)
  call('ZREMRANGEBYSCORE', key, '-inf', now - params.windowMs)
  local state = { params = params, key = key, pending = 0, changed = false }
  readEnds(state)
  if state.newest and state.newest.time > now then stepBack(state, params) end
  return state
end

function Log.changeLimit() end

function Log.room(state, params)
  if not state.oldest then return params.capacity end
  return params.capacity - (state.newest.total - state.oldest.total + state.oldest.units)
end

function Log.waitMs(state, params, units)
  local mustExpire = state.newest.total - (params.capacity - units)
  local entry = state.oldest
  if entry.total < mustExpire then
    local low, high = 1, call('ZCARD', state.key) - 1
    while low < high do
      local middle = floor((low + high) / 2)
      if entryAt(state.key, middle).total >= mustExpire then high = middle else low = middle + 1 end
    end
    entry = entryAt(state.key, low)
  end
  return entry.time + params.windowMs - now
end

function Log.add(state, _, units)
  if units > 0 then append(state, units, now) else removeNewest(state, -units, math.huge) end
end

function Log.mark(state)
  return state.newest.time
end

-- Far from the end, the oldest units go in place of the returned ones. The room is then just as right, and what stays
-- in the log expires later than it should, never sooner.
function Log.giveBack(state, params, units, _, time)
  if time <= now - params.windowMs or not state.oldest then return end
  local isNearEnd = state.oldest.time <= time and call('ZCOUNT', state.key, time, '+inf') <= MAX_REWRITTEN_ENTRIES
  if isNearEnd then removeNewest(state, units, time) else removeOldest(state, units) end
end

function Log.save(state, params, key)
  if state.newest then call('PEXPIREAT', key, ceil(state.newest.time + params.windowMs)) end
end
