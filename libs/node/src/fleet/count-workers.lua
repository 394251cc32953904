#!lua flags=allow-oom
-- Marks a worker as alive, by Redis's clock, and counts those that are.
local workers, worker, lifetime = KEYS[1], ARGV[1], tonumber(ARGV[2])
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)

redis.call('ZADD', workers, now, worker)
redis.call('ZREMRANGEBYSCORE', workers, '-inf', now - lifetime)
redis.call('PEXPIRE', workers, lifetime)
return redis.call('ZCARD', workers)
