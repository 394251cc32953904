import { CLIENT, requestOf, startEngine, stating } from './test/harness';

const HOUR = 3_600_000;
const rule = (fields = {}) => ({ name: 'limited', by: 'ip', limit: '2/hour', ...fields });
const withRule = (fields, service = {}, options = {}) =>
  startEngine({ upstream: undefined, rules: [rule(fields)], ...service }, options);
const as = (user) => stating({ user });

describe('several limits', () => {
  it('are not drained by refusals', () => {
    const { allowance, service } = withRule(
      {},
      { rules: [rule({ by: 'user' }), rule({ name: 'total', by: 'all', limit: '5/hour' })] },
    );
    expect(['a', 'b', 'c'].map((user) => allowance(as(user)))).toEqual([2, 2, 1]);
    expect(service().stats).toMatchObject({ allowed: 5, refused: 295 });
    expect(service().rules.map(({ stats }) => [stats.allowed, stats.refused])).toEqual([
      [5, 196],
      [5, 99],
    ]);
  });

  it('are named by their windows, and give the longest wait', () => {
    const { send, service } = withRule({ limit: ['1/10s', '1/5min', '1/day'] });
    expect(send().limits.map(({ active }) => active.policyName)).toEqual([
      'limited-10s',
      'limited-5min',
      'limited-1d',
    ]);
    expect(send()).toMatchObject({ outcome: 'refused', retryAfterMs: 24 * HOUR });
    expect(service().rules[0].stats.refused).toBe(1);
  });
});

describe('publishing', () => {
  it('refills nothing, and keeps the tallies', () => {
    const [a, b] = [rule({ name: 'a' }), rule({ name: 'b', limit: '50/hour' })];
    const { allowance, publish, service } = startEngine({ rules: [a, b] });
    const { stats } = service().rules[0];
    expect(allowance()).toBe(2);
    for (const rules of [
      [a, { ...b, limit: '60/hour' }],
      [b, a],
      [a, b],
    ]) {
      publish({ rules });
      expect(allowance()).toBe(0);
    }
    expect(service().rules[0].stats).toBe(stats);
    publish({ rules: [{ ...a, limit: '5/hour' }] });
    expect(allowance()).toBe(3);
  });

  it('leaves an unchanged service as it is', () => {
    const { engine, service } = withRule({});
    const before = service();
    engine.configure([before.config]);
    expect(service()).toBe(before);
  });
});

describe('overrides', () => {
  const overrides = [
    { callers: ['alice'], limit: '5/hour', until: '2030-01-02T00:00:00Z' },
    { callers: ['alice', 'monitor'], locations: ['default'], limit: 'unlimited' },
    { locations: ['eu'], limit: '3/hour' },
  ];

  it('apply first come, while all their conditions hold', () => {
    const { allowance, clock } = withRule({ by: 'user', overrides });
    expect(['alice', 'monitor', 'Alice'].map((user) => allowance(as(user)))).toEqual([5, 100, 2]);
    clock.ms += 24 * HOUR;
    expect(allowance(as('alice'))).toBe(100);
    expect(withRule({ by: 'user', overrides }, {}, { location: 'eu' }).allowance(as('monitor'))).toBe(3);
  });

  it.each([
    ['ip', '192.0.2.0/24', { peer: '::ffff:192.0.2.200' }, 5],
    ['ip', '192.0.2.0/24', { peer: '192.0.3.0' }, 2],
    ['ip', '2001:db8::1', { peer: '2001:db8::2' }, 5],
    ['apiKey', 'k1', { headers: { 'x-api-key': 'k1' } }, 5],
    ['header:x-org', 'acme', { headers: { 'x-org': 'acme' } }, 5],
    ['header:x-token', 't1', { headers: { 'x-token': 't1' } }, 5],
    ['user', CLIENT, {}, 2],
    [['user', 'ip'], 'alice', as('alice'), 5],
  ])('by %s for %s give %j an allowance of %i', (by, caller, request, expected) => {
    expect(withRule({ by, overrides: [{ callers: [caller], limit: '5/hour' }] }).allowance(request)).toBe(
      expected,
    );
  });
});

it('counts nothing of an exempt address', () => {
  const { allowance } = withRule({ by: 'all' }, { exempt: ['192.0.2.0/24'] });
  expect([
    allowance({ peer: '192.0.2.9' }),
    allowance({ headers: { 'x-forwarded-for': '192.0.2.9' } }),
  ]).toEqual([100, 2]);
});

it("spends the rule's cost or the stated one, and nothing on a look", () => {
  const { send, service } = withRule({ limit: '10/hour', cost: 3 });
  const left = (stated) => send(stating(stated)).limits[0].remaining;
  expect([left({}), left({ cost: 5 }), left({ cost: 0 }), left({ cost: 4, refund: false })]).toEqual([
    7, 2, 2, 2,
  ]);
  expect(service().stats).toMatchObject({ allowed: 2, refused: 1 });
});

it('reports what a shadow rule would refuse, and refuses nothing', () => {
  const { allowance, send, service, engine } = withRule({ mode: 'shadow' });
  expect(allowance()).toBe(100);
  expect(service().rules[0].stats).toEqual({ allowed: 100, refused: 0, shadowRefused: 98 });
  const observed = [];
  engine.observe((_service, _request, decision) => observed.push(decision));
  expect(send()).toMatchObject({ limits: [], retryAfterMs: 0, shadowLimits: [{ refused: true }] });
  expect(observed).toHaveLength(1);
});

describe('preflights', () => {
  const origin = 'https://app.example.com';
  const preflight = (headers = {}) => ({
    method: 'OPTIONS',
    headers: { origin, 'access-control-request-method': 'POST', ...headers },
  });

  it('are counted apart, and past the limit answered for a listed origin', () => {
    const { outcomes, send } = withRule({}, { corsOrigins: [origin] });
    const pair = [preflight(), { headers: { origin } }];
    expect(outcomes(...pair, ...pair, ...pair)).toEqual([
      'allowed',
      'allowed',
      'allowed',
      'allowed',
      'preflight',
      'refused',
    ]);
    expect(send({ headers: { origin } }).corsOrigin).toBe(origin);
    expect(send(preflight({ origin: 'https://other.example' }))).toMatchObject({
      outcome: 'refused',
      corsOrigin: undefined,
    });
  });

  it('are no second allowance for other requests', () => {
    const { allowance } = withRule({});
    const posing = [
      { method: 'OPTIONS' },
      preflight({ 'x-http-method-override': 'POST' }),
      { ...preflight(), method: 'GET' },
    ];
    expect([{}, ...posing].map(allowance)).toEqual([2, 0, 0, 0]);
  });

  it('go where the request that they ask about would, and raise no notice', () => {
    const rules = [
      rule({ by: 'apiKey' }),
      rule({ name: 'writes', match: { methods: ['POST'] }, upstream: 'http://127.0.0.1:9001' }),
    ];
    const { send, engine } = startEngine({ rules });
    expect(send(preflight()).upstreams).toEqual(['http://127.0.0.1:9001']);
    expect(engine.notices()).toEqual([]);
  });
});

describe('upstreams', () => {
  const [a, b] = ['http://127.0.0.1:9001', 'http://127.0.0.1:9002'];

  it('come from the first matching rule that names one; without any, nothing is spent', () => {
    const rules = [
      rule(),
      rule({ name: 'a', match: { path: '/x/*' }, upstream: a }),
      rule({ name: 'b', match: { path: '/x' }, upstream: b }),
    ];
    const { send } = startEngine({ upstream: undefined, rules });
    expect(send({ target: '/x' }).upstreams).toEqual([a]);
    expect(send({ target: '/y' })).toMatchObject({ upstreams: [], limits: [] });
  });

  it('each have their own count, and take over from one that is full or dead', () => {
    const { open } = withRule({ by: 'upstream' }, { upstream: [a, b] });
    const isUp = (upstream) => upstream === a;
    const served = [{ isUp }, { isUp }, { isUp }, {}, {}, {}]
      .map((request) => open(request).decision)
      .map(({ outcome, upstreams }) => (outcome === 'allowed' ? upstreams : outcome));
    expect(served).toEqual([[a], [a], 'refused', [b], [b], 'refused']);
  });
});

describe('descriptors of one call', () => {
  const rules = [
    rule({ name: 'users', by: 'user' }),
    rule({ name: 'addresses', limit: '3/hour' }),
    rule({ name: 'total', by: 'all', limit: '9/hour' }),
  ];
  const start = () => {
    const { engine, service } = withRule({}, { rules, exempt: ['192.0.2.1'] });
    const call = async (...descriptors) => {
      const decisions = await engine.decideTogether(
        service(),
        descriptors.map((stated) => requestOf(stating(stated))),
      );
      return decisions.map(({ outcome, limits }) => [outcome, ...limits.map(({ remaining }) => remaining)]);
    };
    return { call, engine, service };
  };
  const [alice, address] = [{ user: 'alice' }, { ip: CLIENT }];

  it('skip the rules whose caller they lack, charge each count once, and fail together', async () => {
    const { call, service } = start();
    expect(await call(alice, address, alice)).toEqual([
      ['allowed', 1, 8],
      ['allowed', 2, 8],
      ['allowed', 1, 8],
    ]);
    expect(await call({ ...alice, cost: 2 }, address)).toEqual([
      ['refused', 1, 8],
      ['allowed', 2, 8],
    ]);
    expect(service().stats).toMatchObject({ allowed: 1, refused: 1 });
    expect(service().rules.map(({ stats }) => stats.allowed)).toEqual([1, 1, 1]);
  });

  it('refund', async () => {
    const { call } = start();
    await call({ ...alice, cost: 2 });
    expect(await call({ ...alice, cost: 1, refund: true })).toEqual([['allowed', 1, 8]]);
  });

  it('are exempt or blocked as a whole', async () => {
    const { call, engine } = start();
    expect(await call(alice, { ip: '192.0.2.1' })).toEqual([['allowed'], ['allowed']]);
    engine.customers.putBlock('default', { caller: 'user:alice', untilMs: Infinity });
    expect(await call(alice, address)).toEqual([['blocked'], ['blocked']]);
    expect(await call(address)).toEqual([['allowed', 2, 8]]);
  });
});
