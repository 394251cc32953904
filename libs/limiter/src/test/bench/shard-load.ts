// For the benchmark: the limiters of a whole fleet, which send one shard its part of the fleet's quiet callers.
// It answers each message with its running totals.
import { createRedisLimiter } from '../../redis/create';
import { partitionOf, SLOT_PREFIXES } from '../../redis/protocol/keys';
import { claimOf, HOUR, log, seededRandom, specOf } from '../claims';

const { url, workers, partitions, callers, perSecond } = JSON.parse(process.argv[2]);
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
