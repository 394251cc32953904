-- Reads the keys of a batch that has one slot.
local keys = KEYS
local stored = call('MGET', unpack(keys))
