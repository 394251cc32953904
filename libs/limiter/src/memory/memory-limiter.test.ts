import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { algorithms, claimOf, HOUR, MINUTE, SECOND, specOf } from '../test/claims';
import { drive } from '../test/driver';
import { FIXTURE_AGE_MS, leftOfFixture } from '../test/fixture-counts';
import { START } from '../test/world';
import { createMemoryLimiter } from './memory-limiter';
import { readSnapshot, writeSnapshot } from './snapshot';

let now: number;
beforeEach(() => void (now = START));

function create(maxCounters?: number) {
  const limiter = createMemoryLimiter({ now: () => now, maxCounters });
  return { limiter, ...drive(limiter) };
}

test('when full, it turns new callers away, forgets nobody, and recovers as counts expire', async () => {
  const { limiter, take, passing, left } = create(3);
  const limit = limiter.limit(specOf(2, MINUTE));
  for (const caller of 'ABC') await take(limit, caller);
  expect((await take(limit, 'D')).outcome).toBe('overloaded');
  expect(await left(limit, 'D')).toBe(2);
  expect(await passing(1, limiter.limit(specOf(2, HOUR, { shadow: true })), 'D')).toBe(1);
  expect(await passing(3, limit, 'A')).toBe(1);
  now += MINUTE;
  expect(await passing(3, limit, 'D')).toBe(2);
});

test('a restart makes no room for the rule that filled the table, and takes none from others', async () => {
  const flood = specOf(1, HOUR, { scope: 'noisy/api/keys' });
  const saved = { counts: [], charges: [] };
  async function restartAndAdmit(spec, callers) {
    const { limiter, take } = create(100);
    const changes = limiter.trackChanges();
    limiter.restore(saved);
    const limit = limiter.limit(spec);
    let admitted = 0;
    for (let caller = 0; caller < callers; caller++)
      if ((await take(limit, `${saved.counts.length}-${caller}`)).outcome === 'allowed') admitted++;
    for (const batch of changes.drain()) saved.counts.push(...readSnapshot(writeSnapshot(batch)).counts);
    return admitted;
  }
  expect(await restartAndAdmit(flood, 300)).toBe(100);
  expect(await restartAndAdmit(flood, 300)).toBe(0);
  expect(await restartAndAdmit(specOf(1, HOUR, { scope: 'quiet/api/keys' }), 30)).toBe(30);
  now += HOUR;
  expect(await restartAndAdmit(flood, 300)).toBe(100);
});

test('a later charge that finds no room is counted, and holds back no other', async () => {
  const { limiter, take, left } = create(1);
  const limit = limiter.limit(specOf(5, MINUTE));
  await take(limit, 'A');
  limiter.chargeLater([claimOf(limit, 'B', 2), claimOf(limit, 'A', 2)]);
  expect([await left(limit, 'A'), limiter.stats().droppedCharges]).toEqual([2, 1]);
});

test('looks and refusals take no room', async () => {
  const { limiter, left, takeAll } = create();
  const limit = limiter.limit(specOf(2, MINUTE));
  await left(limit);
  await takeAll([claimOf(limit), claimOf(limiter.limit(specOf(0, HOUR)))]);
  expect(limiter.stats().counters).toBe(0);
});

test.each(algorithms)('expired counts of a %s go as new ones come', (algorithm) => {
  const { limiter } = create();
  const limit = limiter.limit(specOf(1, SECOND, { algorithm }));
  for (let caller = 0; caller < 5000; caller++, now += 100) limiter.take([claimOf(limit, `user:${caller}`)]);
  expect(limiter.stats().counters).toBeLessThan(60);
});

test('opens counters saved in format 1', async () => {
  now += FIXTURE_AGE_MS;
  const { limiter, ...ask } = create();
  limiter.restore(readSnapshot(readFileSync(join(__dirname, '../test/saved-counters-1.json'), 'utf8')));
  expect(await leftOfFixture(limiter, ask)).toEqual([3, 3, 3, 3, 3, 3, 3]);
});

test.each([
  ['', 'not JSON'],
  ['null', 'not in the form'],
  ['{"format":1,"counts":[["a"]],"charges":[]}', 'not in the form'],
  ['{"format":2}', 'format 2, which needs a newer Weir'],
])('says what is wrong with %p', (text, message) => {
  expect(() => readSnapshot(text)).toThrow(message);
});
