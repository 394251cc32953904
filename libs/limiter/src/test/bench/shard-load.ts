// For the benchmark: one in `scale` of a fleet's limiters, which send one shard their part of its quiet callers.
// It answers each message with its running totals.
import { Cluster } from 'ioredis';
import { createRedisLimiter } from '../../redis/create';
import { partitionOf, SLOT_PREFIXES } from '../../redis/protocol/keys';
import { RedisStore } from '../../redis/protocol/redis-store';
import { claimOf, HOUR, log, seededRandom, specOf } from '../claims';

const { url, workers, partitions, callers, perSecond, scale } = JSON.parse(process.argv[2]);
const spec = specOf(1000, HOUR, { scope: `default/bench/${process.pid}` });
const random = seededRandom(1);

// The lowest partitions are all on a cluster's first shard.
const names: string[] = [];
for (let index = 0; names.length < callers; index++) {
  if (partitionOf(spec.scope, `user:${index}`, SLOT_PREFIXES.length) < partitions)
    names.push(`user:${index}`);
}
const fleet = [];
while (fleet.length < workers) {
  const limiter = createRedisLimiter({ url, storeTimeoutMs: 2000, log });
  await limiter.ready(5000);
  fleet.push({ limiter, limit: limiter.limit(spec) });
}

// A worker reads the slots every 2 s, however many shards it has. That is part of what the mix costs it.
Cluster.prototype.refreshSlotsCache = () => {};

// The limiters wait for fuller batches as they would with the whole fleet on the shard.
const { cpuMsOf } = RedisStore.prototype;
RedisStore.prototype.cpuMsOf = async function (partition) {
  return scale * (await cpuMsOf.call(this, partition));
};

const totals = { requests: 0, refused: 0 };
function count({ outcome }) {
  totals.requests++;
  if (outcome !== 'allowed') totals.refused++;
}

let dueAt = performance.now();
setInterval(() => {
  const now = performance.now();
  // What a stall has missed is left out, since catching up would fill batches that a fleet wouldn't.
  for (dueAt = Math.max(dueAt, now - 5); dueAt < now; dueAt += 1000 / perSecond) {
    const caller = Math.floor(random() * callers);
    const { limiter, limit } = fleet[caller % workers];
    void Promise.resolve(limiter.take([claimOf(limit, names[caller])])).then(count);
  }
}, 1);

process.on('message', () => {
  const sum = (field) => fleet.reduce((total, { limiter }) => total + limiter.stats()[field], 0);
  process.send({
    ...totals,
    calls: sum('storeCalls'),
    fallbacks: sum('fallbackDecisions'),
    seconds: performance.now() / 1000,
  });
});
console.log('ready');
