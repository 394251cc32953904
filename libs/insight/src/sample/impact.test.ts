import { concealPath, fingerprint } from '@weir/policy';
import { relatedPolicies } from '../related-policies';
import { address, calls, quota, range, sampleOf, steady } from '../test/traffic';
import { estimateImpact } from './impact';
import { rankOf } from './rank';

const window = (by, limit, more = {}) => ({
  name: `by-${by}`.replace(':', '-'),
  by,
  limit,
  algorithm: 'fixed-window',
  ...more,
});

const noCounts = { readAllowances: async () => [], nowMs: 0 };

const judge = (live, proposed, sample, more = {}) =>
  estimateImpact({
    ...noCounts,
    live: [quota(live).policy],
    proposed: quota(proposed).policy,
    sample,
    ...more,
  });

/** One caller in ten sends 20 a minute, and the others 5. Two keys share each address. */
const crowd = (callers) =>
  range(callers).flatMap((index) =>
    steady({ ip: address(index >> 1), key: fingerprint(`key-${index}`) }, index % 10 === 0 ? 20 : 5),
  );

test('on a whole sample it is exact, and names who is newly affected', async () => {
  const impact = await judge([window('apiKey', '30/min')], [window('apiKey', '10/min')], sampleOf(crowd(20)));
  expect(impact).toMatchObject({
    enoughData: true,
    summary:
      'Over 5 minutes of recent traffic this would have refused 15.4% of requests instead of 0%. 2 callers are newly affected.',
    sample: { requests: 650, callers: 20, oneCallerIn: 1 },
    unjudged: [],
    result: { refused: 100, against: { refused: 0 }, notes: [] },
  });
  expect(impact.result.newlyAffected.callers.map(({ caller }) => caller).sort()).toEqual(
    [0, 10].map((index) => `apiKey:${fingerprint(`key-${index}`)}`).sort(),
  );
});

test('it judges routes and kinds of caller that no live rule counts', async () => {
  const live = [window('ip', '1/min', { match: { path: '/other' } })];
  const { result } = await judge(live, [...live, window('all', '100/min')], sampleOf(crowd(20)));
  expect(result.refused).toBe(5 * 30);
});

test('on a share of the callers it follows whole sequences, and leaves out the counts that sampling distorts', async () => {
  const others = [window('all', '100/min'), window('ip', '1/min')];
  const impact = await judge(
    [window('apiKey', '30/min'), ...others],
    [window('apiKey', '10/min'), ...others],
    sampleOf(crowd(400), 2),
  );
  const sampled = range(400).filter((index) => rankOf(`apiKey:${fingerprint(`key-${index}`)}`) >= 2);
  expect(impact.sample).toMatchObject({ callers: sampled.length, oneCallerIn: 4 });
  expect(impact.result.refused).toBe(50 * sampled.filter((index) => index % 10 === 0).length);
  expect(impact.unjudged.map(({ rule }) => rule)).toEqual(['by-all', 'by-ip']);
});

test.each([
  ['few requests', [window('ip', '1/min')], () => sampleOf(crowd(20).slice(0, 99)), '99 requests'],
  ['few sampled callers', [window('ip', '1/min')], () => sampleOf(crowd(40), 2), 'whole sequence'],
  [
    'a shared count on a share of the callers',
    [window('all', '1/min')],
    () => sampleOf(crowd(400), 1),
    'none of the rules',
  ],
  [
    'a header that was not recorded',
    [window('header:x-org', '1/min')],
    () => sampleOf(crowd(20)),
    'none of the rules',
  ],
  [
    'a metered rule',
    [window('ip', '1/min', { unit: 'tokens' })],
    () => sampleOf(crowd(20)),
    'none of the rules',
  ],
])('%s give no guess', async (_, added, sample, reason) => {
  const live = [window('apiKey', '99/min')];
  expect(await judge(live, [...live, ...added], sample())).toMatchObject({
    enoughData: false,
    result: null,
    summary: expect.stringMatching(new RegExp(`^Not enough data.*${reason}`)),
  });
});

test('a key that is to be found elsewhere cannot be judged', async () => {
  const rules = [window('apiKey', '1/min')];
  const proposed = quota(rules, { identity: { apiKey: { query: 'key' } } }).policy;
  const impact = await judge(rules, rules, sampleOf(crowd(20)), { proposed });
  expect(impact).toMatchObject({
    enoughData: false,
    unjudged: [{ reason: expect.stringContaining('elsewhere') }],
  });
});

test('callers that the sample knows by a digest have the names that usage gives them', async () => {
  const [token, user] = [fingerprint('Bearer abc'), `#${'0'.repeat(64)}`];
  const rules = (limit) => [window('header:authorization', limit), window('user', limit)];
  const sample = sampleOf(calls({ user, headers: [['authorization', token]] }, range(100).fill(0)));
  const { result } = await judge(rules('999/min'), rules('9/min'), sample);
  expect(result.newlyAffected.callers.map(({ caller }) => caller)).toEqual([
    `header:authorization=${token}`,
    `user:${user}`,
  ]);
});

test('plans apply, and each location counts for itself', async () => {
  const twice = (user) => ['eu', 'us'].flatMap((location) => calls({ user, location }, range(30)));
  const rule = window('user', '10/min', { overrides: [{ plans: ['pro'], limit: '25/min' }] });
  const records = [{ caller: 'user:alice', plan: 'pro' }];
  const { result } = await judge(
    [window('user', '99/min')],
    [rule],
    sampleOf([...twice('alice'), ...twice('bob')]),
    { records },
  );
  expect(result.callers).toEqual([
    { caller: 'user:bob', requests: 60, refused: 40 },
    { caller: 'user:alice', requests: 60, refused: 10 },
  ]);
});

test("Envoy's descriptors skip the rules whose caller they lack", async () => {
  const requests = calls({ user: 'alice', isDescriptor: true }, range(100).fill(0));
  const { result } = await judge(
    [window('user', '99/min')],
    [window('user', '60/min'), window('ip', '1/min')],
    sampleOf(requests),
  );
  expect(result.refused).toBe(40);
});

test('a shared quota is judged on the services that it applies to, with one count', async () => {
  const service = (name) => quota([window('user', '999/min')], { service: name }).policy;
  const proposed = quota([window('ip', '60/min')], { service: 'both', appliesTo: ['a', 'b'] }).policy;
  const live = relatedPolicies(proposed, ['a', 'b', 'c'].map(service));
  const entries = ['a', 'b'].flatMap(
    (name) => sampleOf(calls({ ip: address(1) }, range(50).fill(0)), 0, name).entries,
  );
  expect(live.map(({ service }) => service)).toEqual(['a', 'b']);
  expect(
    (await estimateImpact({ ...noCounts, proposed, live, sample: { entries, floor: 0 } })).result.refused,
  ).toBe(40);
});

test('half of all callers have each further rank, and ranks stay as stored samples know them', () => {
  const ranks = range(16_000).map((index) => rankOf(`ip:${address(index)}`));
  for (const floor of [1, 2, 4])
    expect(ranks.filter((rank) => rank >= floor).length / (16_000 >> floor)).toBeCloseTo(1, 1);
  expect(range(12).map((index) => rankOf(`user:${index}`))).toEqual([0, 1, 2, 0, 0, 0, 4, 0, 0, 0, 0, 0]);
});

describe('with secrets in paths', () => {
  const token = (index) => `bot11020154${index}:AAHdqTcvCH1vGWJxfSeofSAs0K5PALDsaw`;
  const LITERAL = 'com.example.billing.v2.InvoiceService';
  const requests = range(4).flatMap((index) =>
    steady({ ip: address(0), path: `/${token(index)}/${LITERAL}` }, 10),
  );
  const concealed = (request) => ({ ...request, path: concealPath(request.path) });
  const perBot = (limit, more = {}) => [
    window('param:bot', limit, { match: { path: `/{bot}/${LITERAL.toUpperCase()}` }, ...more }),
  ];

  test.each([
    ['concealed', requests.map(concealed)],
    ['stored in clear by release 0.1', requests],
    ['of both kinds', requests.map((request, index) => (index % 2 ? concealed(request) : request))],
  ])('literals and overrides match, and callers stay apart, in a sample %s', async (_kind, sampled) => {
    const overrides = [
      { callers: [token(0)], limit: '9/min' },
      { callers: [fingerprint(token(1))], limit: '8/min' },
    ];
    const { result, sample } = await judge(
      perBot('10/min'),
      perBot('6/min', { overrides }),
      sampleOf(sampled),
    );
    expect(sample.callers).toBe(4);
    expect(result.against.refused).toBe(0);
    expect(Object.fromEntries(result.callers.map(({ caller, refused }) => [caller, refused]))).toEqual({
      [`param:bot=${token(0)}`]: 5,
      [`param:bot=${fingerprint(token(1))}`]: 10,
      [`param:bot=${fingerprint(token(2))}`]: 20,
      [`param:bot=${fingerprint(token(3))}`]: 20,
    });
  });
});
