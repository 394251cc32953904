-- Reads the keys of a batch that has several slots of one shard. Redis lets a call declare only one slot, so they come
-- as arguments, slot by slot. Nothing is written before every slot has proved to be here: Redis refuses to read a key
-- of another shard, or one that is missing from a slot on its way out.
local keys, stored = ARGV, nil
do
  local first = 1
  for position = operationsAt + operationCount * OPERATION_BYTES, #batch, 2 do
    local last = decode('<H', batch, position)
    local values = redis.pcall('MGET', unpack(keys, first, last))
    if values.err then return redis.error_reply('TRYAGAIN a slot of the batch is not on this shard') end
    if stored then
      for index = first, last do stored[index] = values[index - first + 1] end
    else
      stored = values
    end
    first = last + 1
  end
end
