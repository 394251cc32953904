-- The receipt is the first key, unless the batch's number is below 0. The reply gives its old number, from which the
-- worker learns which batches have run.
local lastBatchRun = batchNumber >= 0 and stored[1] and decode('<d', stored[1]) or 0
if batchNumber > lastBatchRun then call('SET', keys[1], encode('<d', batchNumber), 'PX', '600000') end
