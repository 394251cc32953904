#!lua flags=allow-oom
-- Changes the copy of caller records and blocks, if it is still as the control plane last read it: otherwise
-- another control plane wrote first, or Redis was emptied. Returns 1 if it made the change.
-- ARGV: installation, the epoch that was read, the step, then the step's arguments.
local owner, head, changes, oldSnapshot, newSnapshot = KEYS[1], KEYS[2], KEYS[3], KEYS[4], KEYS[5]
local installation, epoch, step = ARGV[1], ARGV[2], ARGV[3]
local READERS_GRACE_MS = 60000

local function field(name)
  return redis.call('HGET', head, name) or ''
end

local steps = {}

function steps.restart(format, newEpoch, revision)
  redis.call('UNLINK', head, changes, oldSnapshot)
  redis.call('HSET', head, 'format', format, 'installation', installation, 'epoch', newEpoch, 'revision', revision)
  return 1
end

function steps.append(previous, revision, text, work)
  if field('revision') ~= previous then return 0 end
  redis.call('XADD', changes, revision .. '-0', 'changes', text)
  redis.call('HSET', head, 'revision', revision)
  redis.call('HINCRBY', head, 'backlog', work)
  return 1
end

function steps.snapshot(oldId, id, revision, pages, backlogCovered)
  if field('snapshot') ~= oldId or redis.call('LLEN', newSnapshot) ~= tonumber(pages) then return 0 end
  -- The changes since the old snapshot stay, for nodes that are reading it or are a little behind.
  if oldId ~= '' then redis.call('XTRIM', changes, 'MINID', field('snapshotRevision') .. '-1') end
  redis.call('PEXPIRE', oldSnapshot, READERS_GRACE_MS)
  redis.call('PERSIST', newSnapshot)
  redis.call('HSET', head, 'snapshot', id, 'snapshotRevision', revision, 'snapshotPages', pages)
  redis.call('HINCRBY', head, 'backlog', 0 - backlogCovered)
  return 1
end

if redis.call('HGET', owner, 'installation') ~= installation or field('epoch') ~= epoch then return 0 end
return steps[step](unpack(ARGV, 4))
