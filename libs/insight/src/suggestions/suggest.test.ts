import { suggestionsSchema } from '@weir/contracts';
import { concealPath } from '@weir/policy';
import { address, calls, quota, range, sampleOf, steady } from '../test/traffic';
import { suggest } from './suggest';

const DAY_MS = 86_400_000;

const rule = (limit, more = {}) => ({ name: 'reads', by: 'ip', limit, ...more });

async function suggestionsFor(rules, requests, usage = {}) {
  const { document, policy } = quota(rules);
  const answer = await suggest({
    version: 3,
    document,
    policy,
    live: [policy],
    sample: sampleOf(requests),
    usage: { requests: requests.length, spanMs: 8 * DAY_MS, rulesMet: new Set(['reads']), ...usage },
  });
  return suggestionsSchema.parse(answer);
}

const changes = ({ items }) => items.map(({ kind, proposal }) => [kind, ...proposal.config.rules]);

/** 99 callers at 1 to 10 a minute, and one at 100. */
const crowd = range(100).flatMap((index) =>
  steady({ ip: address(index) }, index === 0 ? 100 : 1 + (index % 10)),
);

/** Thirty callers send 14 at once, every two minutes. */
const bursts = range(30).flatMap((index) =>
  calls(
    { ip: address(index) },
    range(70).map((at) => 120 * Math.floor(at / 14)),
  ),
);

test('a limit far above the callers comes down to what 99% of them need, with the evidence', async () => {
  const answer = await suggestionsFor([rule(['1000/min', '90,000/day'])], crowd);
  expect(changes(answer)).toEqual([['limit', rule(['12/minute', '90,000/day'])]]);
  expect(answer.items[0]).toMatchObject({
    rule: 'reads',
    title: 'Lower reads to 12 a minute',
    peaks: { p99: 10, highest: 100 },
    evidence: [
      expect.stringContaining('99% of 100 callers used 10 or less'),
      expect.stringContaining('1 caller instead of 0'),
      expect.stringContaining('rests on 5 minutes of traffic'),
    ],
    proposal: { baseVersion: 3 },
  });
});

test('a limit that steady callers run into goes up, and one that fits is left alone', async () => {
  expect(changes(await suggestionsFor([rule('4/min')], crowd))).toEqual([['limit', rule('12/minute')]]);
  expect(await suggestionsFor([rule('15/min')], crowd)).toMatchObject({ enoughData: true, items: [] });
});

test('a lone heavy caller among a few is no reason to raise a limit', async () => {
  const few = range(20).flatMap((index) => steady({ ip: address(index) }, index === 0 ? 100 : 2));
  expect(changes(await suggestionsFor([rule('10/min')], few))).toEqual([]);
});

test('callers under an override have no say in the base limit', async () => {
  const overrides = [{ callers: ['198.18.9.0/24'], limit: '500/min' }];
  const partners = range(5).flatMap((index) => steady({ ip: `198.18.9.${index}` }, 60));
  expect(changes(await suggestionsFor([rule('100/min', { overrides })], [...crowd, ...partners]))).toEqual([
    ['limit', rule('12/minute', { overrides })],
  ]);
});

test('refusals from short bursts ask for a larger burst, or for a bucket, and not for a higher rate', async () => {
  const roomier = { rate: '10/minute', burst: 15 };
  expect(changes(await suggestionsFor([rule({ rate: '10/min', burst: 3 })], bursts))).toEqual([
    ['burst', rule(roomier)],
  ]);
  expect(changes(await suggestionsFor([rule('10/min', { algorithm: 'fixed-window' })], bursts))).toEqual([
    ['algorithm', rule(roomier, { algorithm: 'token-bucket' })],
  ]);
});

test('neither a flood nor a lone caller is a reason for a larger burst', async () => {
  const others = range(30).flatMap((index) => steady({ ip: address(index + 10) }, 60));
  const atOnce = (callers, count) =>
    range(callers).flatMap((index) => calls({ ip: address(index) }, range(count).fill(100)));
  const changesWith = async (requests) =>
    changes(await suggestionsFor([rule('2/s')], [...others, ...requests]));
  expect(await changesWith(atOnce(6, 9))).toEqual([]);
  expect(await changesWith(atOnce(1, 5))).toEqual([]);
  expect(await changesWith(atOnce(6, 5))).toEqual([['burst', rule({ rate: '2/second', burst: 5 })]]);
});

describe('a login', () => {
  const login = [rule('5/15min')];
  /** `callers` addresses from `first` on try `count` times each, spread over that many seconds. */
  const tries = (first, callers, count, seconds) =>
    range(callers).flatMap((index) =>
      calls(
        { ip: address(first + index) },
        range(count).map((at) => (seconds * (at + index / callers)) / count),
      ),
    );

  test('gets no advice from seconds of traffic, nor from less than its window', async () => {
    expect(await suggestionsFor(login, [...tries(0, 30, 1, 5), ...tries(100, 2, 200, 5)])).toMatchObject({
      enoughData: false,
      summary: expect.stringContaining('5 seconds of traffic, and a suggestion takes 5 minutes'),
      items: [],
    });
    expect(await suggestionsFor(login, tries(0, 30, 10, 400))).toMatchObject({
      summary: expect.stringContaining('Too little time was seen to judge reads (5 every 15 minutes)'),
      items: [],
    });
  });

  test.each([
    ['two fast ones', 2, 200],
    ['two slow ones', 2, 40],
    ['many slow ones', 10, 14],
    ['a majority', 60, 200],
  ])('is not fitted to its abusers: %s', async (_, abusers, count) => {
    const requests = [...tries(0, 50, 1, 850), ...tries(100, abusers, count, 850)];
    expect(await suggestionsFor(login, requests)).toMatchObject({ enoughData: true, items: [] });
  });

  test('is raised for its ordinary callers alone', async () => {
    const { items } = await suggestionsFor(login, [...tries(0, 30, 12, 850), ...tries(100, 2, 200, 850)]);
    expect(items).toMatchObject([
      {
        title: 'Raise reads to 15 every 15 minutes',
        evidence: expect.arrayContaining(['This leaves out 2 callers far over the limit.']),
      },
    ]);
  });

  test('is not lowered to where a retry uses it up', async () => {
    expect(changes(await suggestionsFor(login, tries(0, 200, 1, 850)))).toEqual([]);
  });
});

test('a moment of traffic gives no advice of any kind, however long ago the first request was', async () => {
  const moment = range(30).flatMap((index) => calls({ ip: address(index) }, range(6).fill(1800)));
  const requests = [...calls({ ip: address(0) }, [0]), ...moment];
  for (const each of [rule('1000/s'), rule('3/s'), rule('9/s', { mode: 'shadow' })])
    expect(await suggestionsFor([each], requests)).toMatchObject({ enoughData: false, items: [] });
});

test('a service with a few callers is told why it gets no limit', async () => {
  expect(await suggestionsFor([rule('1000/min')], steady({ ip: address(0) }, 30))).toMatchObject({
    summary: expect.stringContaining('It takes 20 callers to suggest a limit.'),
    items: [],
  });
});

test('a shadow rule is ready once it touches at most one caller in a hundred', async () => {
  expect(changes(await suggestionsFor([rule('15/min', { mode: 'shadow' })], crowd))).toEqual([
    ['enforce', rule('15/min', { mode: 'enforce' })],
  ]);
  expect(
    (await suggestionsFor([rule('4/min', { mode: 'shadow' })], crowd)).items.map(({ kind }) => kind),
  ).toEqual(['limit']);
});

test('a rule is unused only if neither usage nor the sample has met it, and it blocks nothing', async () => {
  const elsewhere = (limit) => ({ name: 'old', match: { path: '/old' }, by: 'ip', limit });
  const rules = [rule('15/min'), elsewhere('1/s')];
  expect(changes(await suggestionsFor(rules, crowd))).toEqual([['unused', rule('15/min')]]);
  expect(changes(await suggestionsFor(rules, crowd, { rulesMet: new Set(['old']) }))).toEqual([]);
  expect(changes(await suggestionsFor(rules, crowd, { requests: 99 }))).toEqual([]);
  expect(changes(await suggestionsFor(rules, crowd, { spanMs: 6 * DAY_MS }))).toEqual([]);
  for (const limit of ['0/s', 'unlimited'])
    expect(changes(await suggestionsFor([rule('15/min'), elsewhere(limit)], crowd))).toEqual([]);
});

test('too few requests, too few callers or less than a window give no guess', async () => {
  expect(await suggestionsFor([rule('1000/min')], crowd.slice(0, 99))).toMatchObject({
    enoughData: false,
    items: [],
  });
  expect(changes(await suggestionsFor([rule('1000/min')], crowd.slice(0, 700)))).toEqual([]);
  expect(changes(await suggestionsFor([rule('90,000/day', { mode: 'shadow' })], crowd))).toEqual([]);
});

test('callers whose path parameter is a fingerprint get the suggestions that plain ones do', async () => {
  const rules = [rule('100/min', { by: 'param:id', match: { path: '/reset/{id}' } })];
  const traffic = (idOf) =>
    range(30).flatMap((index) => steady({ ip: address(0), path: concealPath(`/reset/${idOf(index)}`) }, 10));
  const answer = await suggestionsFor(rules, traffic(String));
  expect(answer.summary).toMatch(/of 30 callers .*\)\.$/);
  const plain = changes(answer);
  expect(plain).toMatchObject([['limit', { limit: '12/minute' }]]);
  expect(
    changes(
      await suggestionsFor(
        rules,
        traffic((index) => `xK9mPq2LvR8tZw4N${index}`),
      ),
    ),
  ).toEqual(plain);
});
