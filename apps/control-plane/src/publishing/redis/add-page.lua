#!lua flags=allow-oom
-- Adds a page to an unfinished snapshot, which expires if its writer stops.
redis.call('RPUSH', KEYS[1], ARGV[1])
redis.call('PEXPIRE', KEYS[1], 30000)
