import { createMemoryLimiter, writeSnapshot, type Claim, type LimitSpec } from '@weir/limiter';
import type { Logger } from '@weir/runtime';
import { waitFor } from '@weir/testing';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { CounterSaver } from './counter-saver';

const ALGORITHMS = ['token-bucket', 'leaky-bucket', 'fixed-window', 'sliding-window', 'sliding-log'] as const;
const WINDOW_MS = 30 * 86_400_000;

let root: string;
let warnings: string[];
let savers: CounterSaver[];

beforeEach(() => {
  root = fs.mkdtempSync(join(tmpdir(), 'weir-counters-'));
  warnings = [];
  savers = [];
});

afterEach(async () => {
  for (const saver of savers) await saver.close();
  fs.rmSync(root, { recursive: true });
});

async function start(
  dataDirectory = join(root, 'data'),
  nodeId = 'a',
  algorithm: LimitSpec['algorithm'] = 'token-bucket',
) {
  const limiter = createMemoryLimiter();
  const log = {
    info() {},
    warn: (...parts: unknown[]) => warnings.push(String(parts.at(-1))),
  } as unknown as Logger;
  const snapshotFile = join(dataDirectory, 'counters.json');
  const saver = await CounterSaver.start(limiter, { dataDirectory, name: 'up', nodeId, log, snapshotFile });
  savers.push(saver);
  const spec = {
    scope: 'default/shop/all',
    algorithm,
    amount: 10,
    burst: 10,
    maxWaitMs: WINDOW_MS,
    windowMs: WINDOW_MS,
  };
  const limit = limiter.limit(spec as LimitSpec);
  const claim = (caller: string, cost: number) => [{ limit, caller, cost, needs: cost } as Claim];
  function take(caller: string, cost: number) {
    const claims = claim(caller, cost);
    limiter.take(claims);
    return claims;
  }
  return {
    limiter,
    saver,
    claim,
    take,
    journal: join(dataDirectory, 'counters/up.0/journal.jsonl'),
    left: (caller: string) => take(caller, 0)[0]!.remaining,
    stop: () => savers.splice(savers.indexOf(saver), 1)[0]!.close(),
    /** Starts a node on the files as a kill would leave them. */
    afterKill() {
      const copy = fs.mkdtempSync(join(root, 'copy-'));
      fs.cpSync(dataDirectory, copy, { recursive: true });
      return start(copy, nodeId, algorithm);
    },
  };
}

test.each(ALGORITHMS)('a %s outlives two kills, and the file names no caller', async (algorithm) => {
  const first = await start(undefined, 'a', algorithm);
  const before = first.take('user:alice', 3)[0]!.remaining;
  expect(before).toBeLessThan(first.left('user:bob'));
  await first.saver.save();
  expect(fs.readFileSync(first.journal, 'utf8')).not.toMatch(/alice|user:/);
  const third = await (await first.afterKill()).afterKill();
  expect(third.left('user:alice')).toBe(before);
  expect(warnings).toEqual([]);
});

test.each(['token-bucket', 'fixed-window', 'sliding-log'] as const)(
  'resets, refunds and charges of a %s are saved',
  async (algorithm) => {
    const node = await start(undefined, 'a', algorithm);
    node.take('reset', 4);
    const paid = node.take('refunded', 4);
    await node.saver.save();
    await node.limiter.reset(node.claim('reset', 0));
    node.limiter.refund(paid, 0);
    node.limiter.chargeLater(node.claim('later', 2));
    await node.limiter.charge(node.claim('charged', 3), 'invoice-1');
    await node.saver.save();
    const next = await node.afterKill();
    await next.limiter.charge(next.claim('charged', 3), 'invoice-1');
    expect(['reset', 'refunded', 'later', 'charged'].map(next.left)).toEqual([10, 10, 8, 7]);
    expect(warnings).toEqual([]);
  },
);

test('a save writes only what has changed', async () => {
  const node = await start();
  for (let caller = 0; caller < 2000; caller++) node.take(`user:${caller}`, 1);
  await node.saver.save();
  const { size } = fs.statSync(node.journal);
  node.left('user:1');
  node.take('user:2', 11);
  await node.saver.save();
  expect(fs.statSync(node.journal).size).toBe(size);
  node.take('user:1', 1);
  await node.saver.save();
  expect(fs.statSync(node.journal).size - size).toBeLessThan(200);
});

test('a torn line loses only itself', async () => {
  const node = await start();
  for (const caller of ['whole', 'torn']) {
    node.take(caller, 4);
    await node.saver.save();
  }
  await node.stop();
  fs.truncateSync(node.journal, fs.statSync(node.journal).size - 20);
  const next = await start();
  next.take('after', 1);
  await next.saver.save();
  expect(['whole', 'torn', 'after'].map((await next.afterKill()).left)).toEqual([6, 10, 9]);
  expect(warnings).toContain('Skipped incomplete lines of the saved counts');
});

test('while it cannot write it warns once and goes on counting, and afterwards nothing is missing', async () => {
  const node = await start();
  fs.mkdirSync(node.journal);
  for (const caller of ['first', 'second', 'third']) {
    node.take(caller, 4);
    await node.saver.save();
  }
  expect(warnings).toEqual([expect.stringContaining("The counts can't be saved")]);
  fs.rmdirSync(node.journal);
  await node.saver.save();
  expect(['first', 'second', 'third'].map((await node.afterKill()).left)).toEqual([6, 6, 6]);
});

test('compaction shrinks the journal, and keeps what is counted meanwhile', async () => {
  const first = await start();
  first.take('old', 4);
  await first.stop();
  fs.appendFileSync(first.journal, fs.readFileSync(first.journal, 'utf8').repeat(40_000));
  const node = await start();
  node.take('new', 1);
  await waitFor('the compaction', () => node.saver.save().then(() => fs.statSync(node.journal).size < 1000));
  expect(['old', 'new'].map((await node.afterKill()).left)).toEqual([6, 9]);
});

test('nodes that run at once have a journal each, and a new host name takes over a free one', async () => {
  const [one, other] = [await start(undefined, 'a'), await start(undefined, 'b')];
  one.take('caller', 1);
  other.take('caller', 5);
  await Promise.all([one.stop(), other.stop()]);
  expect((await start(undefined, 'b')).left('caller')).toBe(5);
  expect((await start(undefined, 'c')).left('caller')).toBe(9);
});

test('the counters.json of release 0.1 moves into the journal', async () => {
  const limiter = createMemoryLimiter();
  const changes = limiter.trackChanges();
  const [claim] = (await start(join(root, 'other'))).claim('caller', 4);
  limiter.take([{ ...claim!, limit: limiter.limit(claim!.limit.spec) }]);
  const file = join(root, 'data/counters.json');
  fs.mkdirSync(dirname(file));
  fs.writeFileSync(file, writeSnapshot([...changes.drain()][0]!));
  const node = await start();
  expect(fs.existsSync(file)).toBe(false);
  expect([node.left('caller'), (await node.afterKill()).left('caller')]).toEqual([6, 6]);
});

test('a journal of a later release is refused and kept', async () => {
  const node = await start();
  await node.stop();
  fs.writeFileSync(node.journal, '{"format":2}\n');
  await expect(start()).rejects.toThrow('needs a newer Weir');
  expect(fs.readFileSync(node.journal, 'utf8')).toBe('{"format":2}\n');
});
