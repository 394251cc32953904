import { suggestionsSchema } from '@weir/contracts';
import { concealPath } from '@weir/policy';
import { address, calls, quota, range, sampleOf, steady } from '../test/traffic';
import { suggest } from './suggest';

const rule = (limit, more = {}) => ({ name: 'reads', by: 'ip', limit, ...more });

async function suggestionsFor(rules, requests, usage = {}) {
  const { document, policy } = quota(rules);
  const answer = await suggest({
    version: 3,
    document,
    policy,
    live: [policy],
    sample: sampleOf(requests),
    usage: { requests: requests.length, spanMs: 300_000, rulesMet: new Set(['reads']), ...usage },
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
    range(42).map((at) => 120 * Math.floor(at / 14)),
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

test('neither a flood nor one caller in a hundred is a reason for a larger burst', async () => {
  const others = (count) => range(count).flatMap((index) => steady({ ip: address(index + 1) }, 2));
  const atOnce = (count) => calls({ ip: address(0) }, range(count).fill(100));
  expect(changes(await suggestionsFor([rule('2/s')], [...others(10), ...atOnce(400)]))).toEqual([]);
  expect(changes(await suggestionsFor([rule('2/s')], [...others(100), ...atOnce(6)]))).toEqual([]);
  expect(changes(await suggestionsFor([rule('2/s')], [...others(10), ...atOnce(6)]))).toEqual([
    ['burst', rule({ rate: '2/second', burst: 6 })],
  ]);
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
  expect(changes(await suggestionsFor([rule('15/min'), elsewhere('0/s')], crowd))).toEqual([]);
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
  expect(answer.summary).not.toContain('It takes');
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
