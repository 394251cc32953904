import { algorithms, claimOf, MINUTE, SECOND, seededRandom, specOf } from '../../test/claims';
import { useRedis, World } from '../../test/world';
import type { LimitSpec } from '../../types';
import { highestLoads, type CounterLoad } from './traffic-meter';

const redis = useRedis();

/** Workers that start at seeded moments, with seeded clocks. */
async function startFleet(spec: LimitSpec, size: number, seed = 1) {
  await redis.client.flushall();
  const random = seededRandom(seed);
  const world = new World(redis.client);
  const workers = [];
  for (let started = 0; started < size; started++) {
    const limiter = world.node({ latencyMs: () => 4 * random(), skewMs: (random() - 0.5) * 20_000 });
    limiter.setWorkerCount(size);
    workers.push({ limiter, limit: limiter.limit(spec) });
    await world.pass(20 * random());
  }

  /** Sends one caller's requests, each to the worker that `pick` names, and counts those that pass. */
  async function send(perSecond: number, durationMs: number, pick: () => number) {
    let passed = 0;
    for (let sent = 0; sent < (perSecond * durationMs) / SECOND; sent++) {
      const { limiter, limit } = workers[pick()];
      void Promise.resolve(limiter.take([claimOf(limit)])).then(
        ({ outcome }) => outcome === 'allowed' && passed++,
      );
      await world.pass(SECOND / perSecond);
    }
    return passed;
  }
  return { world, random, send, anyWorker: () => Math.floor(random() * size) };
}

test('a caller on one of 32 workers keeps most of its limit', async () => {
  const { world, send } = await startFleet(specOf(60, MINUTE), 32);
  await send(1, 10 * SECOND, () => 7);
  world.storeIsDown = true;
  expect(await send(0.9, 3 * MINUTE, () => 7)).toBe(162);
});

test('shares follow an uneven split', async () => {
  const { world, send, random } = await startFleet(specOf(100, SECOND), 8);
  const pick = () => (random() < 0.75 ? 0 : 1);
  await send(60, 6 * SECOND, pick);
  world.storeIsDown = true;
  expect(await send(60, 10 * SECOND, pick)).toBe(600);
});

test('shares follow a caller that has moved, and are even again once it has left', async () => {
  const { world, send } = await startFleet(specOf(40, SECOND), 8);
  await send(25, 5 * SECOND, () => 0);
  await send(25, 10 * SECOND, () => 1);
  world.storeIsDown = true;
  expect(await send(25, 4 * SECOND, () => 1)).toBe(100);
  world.storeIsDown = false;
  await world.pass(30 * SECOND);
  world.storeIsDown = true;
  expect(await send(1000, 100, () => 2)).toBe(5);
});

describe.each(algorithms)('a %s', (algorithm) => {
  const [rate, size, outageMs] = [40, 6, 4000];

  test.each([1, 2, 3])(
    "keeps the fleet's bound wherever the traffic was and goes (seed %i)",
    async (seed) => {
      const { world, send, random, anyWorker } = await startFleet(
        specOf(rate, SECOND, { algorithm }),
        size,
        seed,
      );
      for (let moves = 0; moves < seed; moves++) {
        const worker = anyWorker();
        await send(30, (2.5 + random()) * SECOND, () => worker);
      }
      world.storeIsDown = true;
      const passed = await send(1500, outageMs, anyWorker);
      // The rate and one burst, with each worker's share rounded up.
      expect(passed).toBeLessThanOrEqual((rate + size) * (outageMs / SECOND + 1));
      // A tenth is always divided evenly, also while the rest is passing from one worker to another.
      expect(passed).toBeGreaterThan((rate * outageMs) / SECOND / 10);
    },
  );
});

test('the bound holds when the outage begins between the reads of two workers', async () => {
  const world = new World(redis.client);
  const spec = specOf(100, SECOND);
  const [first, second] = [world.node(), world.node()];
  async function send(limiter: typeof first, requests: number) {
    const limit = limiter.limit(spec);
    const verdicts = Array.from({ length: requests }, () => limiter.take([claimOf(limit)]));
    return (await world.finish(Promise.all(verdicts))).filter(({ outcome }) => outcome === 'allowed').length;
  }
  for (const limiter of [first, second]) limiter.setWorkerCount(2);
  await send(first, 100);
  // The first reports in the round from 1 s to 2 s. Only it reads that round.
  await world.pass(2 * SECOND);
  second.crash();
  await world.pass(SECOND);
  world.storeIsDown = true;
  await world.pass(SECOND);
  expect(await send(first, 100)).toBe(50);
});

test("one tenant's loads leave room for another's", () => {
  const loadOf = (tenant: string, load: number) => ({ counter: { limit: { tenant } }, load }) as CounterLoad;
  const loads = [loadOf('a', 7), loadOf('a', 9), loadOf('a', 8), loadOf('b', 1)];
  expect(highestLoads(loads, 3).map(({ load }) => load)).toEqual([9, 1, 8]);
});
