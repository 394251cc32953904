import { algorithms, claimOf, DAY, SECOND, specOf } from '../../test/claims';
import { simulate } from '../../test/simulation';
import { useRedis, World } from '../../test/world';
import type { Limiter } from '../../types';
import { partitionOf } from '../protocol/keys';

const redis = useRedis();
const callers = Array.from({ length: 200 }, (_, index) => `user:${index}`);

/** One request from every caller at once. Gives the distinct amounts that they have left. */
async function round(world: World, node: Limiter, cost: number) {
  const limit = node.limit(specOf(5, 31 * DAY));
  const claims = callers.map((caller) => claimOf(limit, caller, cost));
  await world.finish(Promise.all(claims.map((claim) => node.take([claim]))));
  return [...new Set(claims.map(({ remaining }) => remaining))];
}

describe.each(algorithms)('while slots keep moving, a %s', (algorithm) => {
  const scenario = { seed: 11, loads: [300, 100, 15], durationMs: 1500, reshards: true };

  test('is never over, and refusals use up nothing', async () => {
    const wide = ['a', 'b', 'c', 'd'].map((scope) => specOf(5000, 3100 * DAY, { scope }));
    const specs = [...wide, specOf(60, SECOND, { algorithm })];
    const { admitted, refused, left } = await simulate(redis.client, {
      ...scenario,
      specs,
      node: { topology: 'cluster' },
    });
    expect(Math.min(admitted, refused)).toBeGreaterThan(50);
    // A bucket holds back the sliver that may have refilled, and `remaining` rounds down.
    for (const each of left.slice(0, 4)) expect([0, 1]).toContain(5000 - admitted - each);
  });
});

describe.each(['calls', 'replies'] as const)('when the %s of whole shards are lost', (drops) => {
  test.each(['stay', 'move'])('each request counts once, if the slots then %s', async (fate) => {
    const world = new World(redis.client);
    const node = world.node({ topology: 'cluster' });
    await round(world, node, 1);
    world.drops = drops;
    await round(world, node, 1);
    await world.pass(SECOND);
    if (fate === 'move') for (const at of world.shards.keys()) world.shards[at] = `shard ${at % 5}`;
    world.drops = undefined;
    await world.pass(7 * SECOND);
    expect(await round(world, world.node({ topology: 'cluster' }), 0)).toEqual([3]);
    expect(node.stats()).toMatchObject({ storeAvailable: true, droppedCharges: 0 });
  });
});

test('a cluster that refuses calls with several slots gets one for each, until it takes them', async () => {
  const world = new World(redis.client);
  const node = world.node({ topology: 'cluster' });
  await round(world, node, 0);
  async function callsForRound(left: number) {
    const before = node.stats().storeCalls;
    expect(await round(world, node, 1)).toEqual([left]);
    return node.stats().storeCalls - before;
  }
  world.refusesSeveralSlots = true;
  expect([await callsForRound(4), await callsForRound(3)]).toEqual([3 + 32, 32]);
  world.refusesSeveralSlots = false;
  await world.pass(SECOND);
  expect(await callsForRound(2)).toBe(3);
  expect(node.stats()).toMatchObject({ storeFailures: 0, fallbackDecisions: 0 });
});

test('shards are called in step, but one that is silent holds up the others for 2 ms only', async () => {
  const world = new World(redis.client);
  const node = world.node({ topology: 'cluster' });
  await round(world, node, 0);
  const limit = node.limit(specOf(5, DAY));
  const shardOf = (caller: string) => world.shards[partitionOf(limit.spec.scope, caller, 32)];
  const elsewhere = callers.find((caller) => shardOf(caller) !== shardOf(callers[0]));
  async function waitMs() {
    const askedAt = world.now;
    await world.finish(node.take([claimOf(limit, elsewhere)]));
    return world.now - askedAt;
  }
  expect(await waitMs()).toBe(0);
  world.drops = 'calls';
  void node.take([claimOf(limit, callers[0])]);
  await world.pass(1);
  world.drops = undefined;
  expect(await waitMs()).toBe(2);
});

test('clients that have just been answered join those that were waiting, in one call', async () => {
  const world = new World(redis.client);
  const node = world.node({ latencyMs: () => 0.5 });
  await round(world, node, 0);
  const limit = node.limit(specOf(1000, DAY));
  const turn = () => new Promise<void>((resolve) => world.schedule(0, resolve));
  let sent = 0;
  async function client(requests: number) {
    while (requests-- > 0) {
      await node.take([claimOf(limit, `user:${sent++}`)]);
      // A server writes the answer at the end of one turn, and handles the next request at the end of another.
      await turn();
      await turn();
    }
  }
  const { storeCalls } = node.stats();
  const early = client(20);
  await world.pass(0.2);
  await world.finish(Promise.all([early, client(19)]));
  expect(node.stats().storeCalls - storeCalls).toBe(20);
});

describe('waiting for a fuller batch', () => {
  let world: World;
  let node: ReturnType<World['node']>;
  let busy: number | undefined;
  beforeEach(() => {
    world = new World(redis.client);
    node = world.node();
    let [cpuMs, readAt] = [0, world.now];
    world.cpuMs = () => {
      if (busy === undefined) return undefined;
      [cpuMs, readAt] = [cpuMs + busy * (world.now - readAt), world.now];
      return cpuMs;
    };
  });

  /** Sends requests at an even pace, each from a new caller unless one is given. */
  async function load(requests: number, gapMs: number, caller?: string) {
    const limit = node.limit(specOf(1_000_000, SECOND));
    const callsBefore = node.stats().storeCalls;
    let longestMs = 0;
    for (let sent = 0; sent < requests; sent++) {
      const askedAt = world.now;
      void Promise.resolve(node.take([claimOf(limit, caller ?? `user:${askedAt}`)])).then(
        () => (longestMs = Math.max(longestMs, world.now - askedAt)),
      );
      await Promise.resolve();
      await world.pass(gapMs);
    }
    return { longestMs, calls: node.stats().storeCalls - callsBefore };
  }

  test.each([0.05, 0.35, undefined])('does not happen with Redis %s busy', async (part) => {
    busy = part;
    expect(await load(600, 2)).toEqual({ longestMs: 0, calls: 600 });
  });

  test('takes 5 ms at most with Redis half busy, and ends with the load', async () => {
    busy = 0.5;
    await load(1000, 2);
    expect(await load(300, 2)).toEqual({ longestMs: 5, calls: 100 });
    busy = 0.05;
    await load(500, 2);
    expect(await load(100, 2)).toMatchObject({ longestMs: 0 });
  });

  test('is given up when it only slows down clients that wait for each answer', async () => {
    busy = 0.5;
    const limit = node.limit(specOf(1_000_000, SECOND));
    let answered = 0;
    for (const end = world.now + 1500; world.now < end; await world.pass(1)) {
      const claims = [0, 1, 2, 3].map(() => claimOf(limit, `user:${answered++}`));
      await world.finish(Promise.all(claims.map((claim) => node.take([claim]))));
    }
    expect(answered).toBeGreaterThan(0.95 * 4 * 1500);
  });

  test('goes on at a fast worker whose requests keep coming', async () => {
    busy = 0.5;
    await load(4000, 0.25);
    expect((await load(400, 0.25)).calls).toBeLessThan(60);
  });

  test('spares a worker with few requests, and a hot counter', async () => {
    busy = 0.9;
    await load(1000, 2);
    await load(300, 1, 'all');
    expect(await load(300, 1, 'all')).toMatchObject({ longestMs: 0 });
    await world.pass(200);
    expect(await load(20, 20)).toMatchObject({ longestMs: 0 });
  });

  test.each(['token-bucket', 'sliding-window'] as const)('leaves a %s never over', async (algorithm) => {
    const { admitted, refused } = await simulate(redis.client, {
      seed: 12,
      specs: [
        specOf(200, SECOND, { algorithm, burst: 100 }),
        specOf(5000, DAY, { algorithm: 'sliding-log' }),
      ],
      loads: [300, 200],
      durationMs: 2500,
      isRedisBusy: true,
    });
    expect(Math.min(admitted, refused)).toBeGreaterThan(50);
  });
});
