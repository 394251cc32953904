// What was paid or owed under one limit may reach its counter after a publish or a change of plan has set another.
import { claimOf, MINUTE, SECOND, specOf } from './test/claims';
import { drive } from './test/driver';
import { useRedis, World } from './test/world';
import type { Limiter, LimitSpec } from './types';

const redis = useRedis();
let world: World;
beforeEach(() => void (world = new World(redis.client)));

function worker(limiter: Limiter, amount: number, rest?: Partial<LimitSpec>) {
  const limit = limiter.limit(specOf(amount, MINUTE, rest));
  const ask = drive(limiter, (result) => world.finish(result));
  return {
    left: () => ask.left(limit),
    charge: (cost: number) => ask.charge(limit, cost),
    /** Returns a function that refunds it. */
    async pay(cost: number) {
      const claims = [claimOf(limit, undefined, cost)];
      expect((await ask.takeAll(claims)).outcome).toBe('allowed');
      return () => limiter.refund(claims, 0);
    },
  };
}

describe.each<[string, () => Limiter[]]>([
  ['in memory', () => Array(2).fill(world.memoryLimiter())],
  ['on one worker', () => Array(2).fill(world.node())],
  ['on two workers', () => [world.node(), world.node()]],
])('%s, a refund from before a limit changed', (_, create) => {
  function change(from: number, to: number, rest?: Partial<LimitSpec>) {
    const [one, other] = create();
    return [worker(one, from, rest), worker(other, to, rest)];
  }

  test('leaves a bucket refilling at the lower rate', async () => {
    const [high, low] = change(600_000, 600);
    const refund = await high.pay(1);
    await low.pay(499);
    refund();
    await world.pass(SECOND);
    expect(await low.left()).toBe(111);
  });

  test('leaves a bucket refilling at the higher rate', async () => {
    const [low, high] = change(60, 6000);
    const refund = await low.pay(1);
    await high.pay(5999);
    refund();
    await world.pass(SECOND);
    expect(await high.left()).toBe(101);
  });

  test('brings back nothing that refilled at the old rate', async () => {
    const [high, low] = change(600_000, 600);
    const refund = await high.pay(500);
    await world.pass(100);
    await low.pay(600);
    refund();
    expect(await low.left()).toBe(0);
  });

  test('makes no room while the use is still above the lower limit', async () => {
    const [high, low] = change(600_000, 600);
    await high.pay(5000);
    const refund = await high.pay(100);
    expect(await low.left()).toBe(0);
    refund();
    await world.pass(1);
    expect(await low.left()).toBe(0);
  });

  test("forgives none of a window's debt", async () => {
    const [high, low] = change(600_000, 600, { algorithm: 'fixed-window' });
    const refund = await high.pay(1);
    await low.charge(999);
    await world.pass(MINUTE);
    refund();
    await world.pass(1);
    expect(await low.left()).toBe(200);
  });

  test('forgets nothing of the window before', async () => {
    const [low, high] = change(10, 600, { algorithm: 'sliding-window' });
    const refund = await low.pay(1);
    await high.pay(599);
    await world.pass(MINUTE);
    refund();
    await world.pass(1);
    expect(await high.left()).toBe(1);
  });
});

test('a lease that goes back leaves a bucket refilling at the lower rate', async () => {
  const [high, low] = [worker(world.node(), 600_000), worker(world.node(), 600)];
  for (let sent = 0; sent < 30; sent++) await high.pay(1);
  await low.pay(await low.left());
  await world.pass(SECOND);
  expect(await low.left()).toBe(10);
});

test.each(['pay', 'charge'] as const)(
  'what waited out an outage leaves a bucket refilling at the lower rate (%s)',
  async (how) => {
    const high = worker(world.node(), 6000);
    world.storeIsDown = true;
    await high[how](100);
    world.storeIsDown = false;
    const low = worker(world.node(), 600);
    await low.pay(400);
    await world.pass(SECOND);
    // 10 of the 100 had refilled in the worker's own count when it settled.
    expect(await low.left()).toBe(how === 'pay' ? 120 : 110);
  },
);
