import { canonicalCaller, fingerprint } from '@weir/policy';
import fc from 'fast-check';
import { CLIENT, PROXY, startEngine, stating } from './test/harness';

const countingBy = (by, identity = {}, options = {}) =>
  startEngine(
    {
      identity: { user: { header: 'x-user-id' }, ...identity },
      rules: [{ name: 'limited', by, limit: '2/hour' }],
    },
    options,
  );
const forwarded = (chain, peer = PROXY) => ({ peer, headers: { 'x-forwarded-for': chain } });
const keyName = (key) => `apiKey:${fingerprint(key)}`;

describe("the client's address", () => {
  it('is not for the caller to pick', () => {
    const claimed = ['192.0.2.1', '192.0.2.2', '192.0.2.3'];
    const { outcomes } = countingBy('ip');
    const expected = ['allowed', 'allowed', 'refused'];
    expect(outcomes(...claimed.map((address) => forwarded(address, CLIENT)))).toEqual(expected);
    expect(outcomes(...claimed.map((address) => forwarded(`${address}, 203.0.113.9`)))).toEqual(expected);
  });

  it('counts by /64 in IPv6', () => {
    const addresses = ['2001:db8:0:1::1', '2001:db8:0:1::2', '2001:0DB8:0:1:0:0:0:3', '2001:db8:0:2::1'];
    expect(countingBy('ip').outcomes(...addresses.map((address) => forwarded(address)))).toEqual([
      'allowed',
      'allowed',
      'refused',
      'allowed',
    ]);
  });

  it.each([
    ['203.0.113.9:51234', '203.0.113.9'],
    ['::ffff:203.0.113.9', '203.0.113.9'],
    ['"[2001:db8::1]:443"', '2001:db8::/64'],
    ['192.0.2.1,203.0.113.9 ,, 10.1.1.1, ::ffff:10.2.2.2,', '203.0.113.9'],
    [['192.0.2.1', '203.0.113.9'], '203.0.113.9'],
    ['10.3.3.3, 10.1.1.1', '10.3.3.3'],
    ['192.0.2.1, unknown, 10.1.1.1', '10.1.1.1'],
    ['192.0.2.1, unknown', PROXY],
    [',', PROXY],
  ])('behind a trusted proxy that says %j is %s', (chain, address) => {
    expect(countingBy('ip').callers(forwarded(chain, `::ffff:${PROXY}`))).toEqual([`ip:${address}`]);
  });

  it('comes from any gateway, or from what a check states', () => {
    const { callers, engine } = countingBy('ip');
    const viaGateway = { ...forwarded('203.0.113.9', CLIENT), peerIsGateway: true };
    expect(callers(viaGateway)).toEqual(['ip:203.0.113.9']);
    expect(callers({ ...viaGateway, stated: { ip: '192.0.2.1' } })).toEqual(['ip:192.0.2.1']);
    expect([PROXY, `::ffff:${PROXY}`, CLIENT, ''].map(engine.trusts)).toEqual([true, true, false, false]);
  });
});

describe('an API key', () => {
  it.each([
    [{ header: 'X-Key' }, { headers: { 'x-key': 'k1' } }],
    [{ query: 'key' }, { target: '/?monkey=2&key=k1&a=3' }],
    [{ query: 'key' }, { target: '/?%6Bey=%6B1#top' }],
    [{ query: 'key' }, { target: '/?key=&key=k1&key=k1' }],
    [{ bearer: true }, { headers: { authorization: 'Bearer k1' } }],
    [{ bearer: true }, { headers: { authorization: 'bEARER \t k1 more' } }],
    [{ bearer: true }, stating({ apiKey: 'k1' })],
  ])('from %j in %j is known only by its fingerprint', (apiKey, request) => {
    expect(countingBy('apiKey', { apiKey }).callers(request)).toEqual([keyName('k1')]);
  });

  it.each([
    [{ header: 'x-key' }, (n) => ({ headers: { 'x-key': ['k1', `junk${n}`] } })],
    [{ header: 'x-key' }, (n) => ({ headers: { 'x-key': [`junk${n}`, `more${n}`, 'k1'] } })],
    [{ bearer: true }, (n) => ({ headers: { authorization: [`Bearer junk${n}`, 'Bearer k1'] } })],
    [{ header: 'authorization' }, (n) => ({ headers: { authorization: `bearer${' '.repeat(n)}k1` } })],
    [{ query: 'key' }, (n) => ({ target: `/?key=junk${n}&key=k1` })],
    [{ query: 'key' }, (n) => ({ target: `/?KEY=junk${n}&key=k1&Key=more${n}` })],
    [{ query: 'key' }, (n) => ({ target: `/?KEY=k1&key=junk${n}` })],
  ])('gets no fresh allowance from trick no. %#', (apiKey, requestNumber) => {
    const { outcomes } = countingBy('apiKey', { apiKey });
    expect(outcomes(...[1, 2, 3].map(requestNumber))).toEqual(['allowed', 'allowed', 'refused']);
  });

  it('may hold a comma, and is charged once when it is sent twice', () => {
    const { callers } = countingBy('apiKey');
    expect(callers({ headers: { 'x-api-key': 'k1, k2' } })).toEqual([keyName('k1, k2')]);
    expect(callers({ headers: { 'x-api-key': ['k1', 'k1'] } })).toEqual([keyName('k1')]);
  });

  it("can't be posed as by sending its fingerprint", () => {
    const { callers } = countingBy('apiKey');
    expect(callers({ headers: { 'x-api-key': fingerprint('k1') } })).not.toEqual([keyName('k1')]);
    expect(callers(stating({ apiKey: fingerprint('k1') }))).not.toEqual([keyName('k1')]);
  });

  it.each(['x-api-key', 'authorization', 'x-session-token'])('stays secret under by: header:%s', (name) => {
    expect(countingBy(`header:${name}`).callers({ headers: { [name]: 'k1' } })).toEqual([
      `header:${name}=${fingerprint('k1')}`,
    ]);
  });
});

describe('callers', () => {
  it('are the same in a header and in a check', () => {
    const { outcomes } = countingBy('user');
    const inHeader = (user) => ({ peer: PROXY, headers: { 'x-user-id': user } });
    expect(
      outcomes(
        inHeader('jos\xc3\xa9'),
        stating({ user: 'josé' }),
        inHeader('jos\xe9'),
        stating({ user: 'josÃ©' }),
      ),
    ).toEqual(['allowed', 'allowed', 'refused', 'allowed']);
  });

  it('never merge, and have names that any store can hold', () => {
    const { callers } = countingBy(['user', 'attribute:shop']);
    const awkward = [
      'a',
      'A',
      ':',
      '=',
      '","',
      '\\',
      '"]',
      '\0',
      '\ud800',
      '\ud801',
      '\ufffd',
      'é',
      'Ã©',
      ' ',
      'x'.repeat(300),
      fingerprint('a'),
      `#${fingerprint('\0').slice(7)}`,
    ];
    const value = fc
      .array(fc.constantFrom(...awkward), { minLength: 1, maxLength: 2 })
      .map((parts) => parts.join(''));
    const valuesByName = new Map();
    fc.assert(
      fc.property(value, value, (user, shop) => {
        const [name] = callers(stating({ user, attributes: { shop } }));
        expect(valuesByName.get(name) ?? [user, shop]).toEqual([user, shop]);
        valuesByName.set(name, [user, shop]);
        expect(name).toMatch(/^[^\p{Cc}\p{Cs}]{1,600}$/u);
        expect(canonicalCaller(name)).toBe(name);
      }),
      { seed: 2, numRuns: 3000 },
    );
  });

  it("don't share a count with the address that they are named after", () => {
    const { allowance } = countingBy('user');
    expect([
      allowance(),
      allowance(stating({ user: CLIENT })),
      allowance(stating({ user: `ip:${CLIENT}` })),
    ]).toEqual([2, 2, 2]);
  });

  it('in a path keep their case, and count under each reading', () => {
    const { callers } = startEngine({
      rules: [{ name: 'shop', match: { path: '/{shop}/orders' }, by: 'param:shop', limit: '1/s' }],
    });
    expect(callers({ target: '/%41cme/ORDERS' })).toEqual(['param:shop=Acme']);
    expect(callers({ target: '/acme;n=1/orders' })).toEqual(['param:shop=acme;n=1', 'param:shop=acme']);
  });

  it('fall back to the address part by part', () => {
    expect(
      countingBy(['header:x-org', 'attribute:constructor']).callers(
        stating({ attributes: {} }, { headers: { 'x-org': 'acme' } }),
      ),
    ).toEqual(['["header:x-org=acme","ip:127.0.0.1"]']);
  });

  it('can be recorded without secrets, and stated again', () => {
    const { engine, callers } = countingBy(['ip', 'user', 'apiKey']);
    const request = {
      peer: PROXY,
      headers: { 'x-forwarded-for': '2001:db8::7', 'x-user-id': 'alice', 'x-api-key': 'k1' },
    };
    const observed = [];
    engine.observe((_service, _request, _decision, { identity }) => observed.push(identity.apiKey().name));
    const live = callers(request);
    expect(observed).toEqual([keyName('k1')]);
    expect(
      callers(stating({ ip: '2001:db8::7', user: 'alice', apiKeyFingerprint: fingerprint('k1') })),
    ).toEqual(live);
  });
});

describe('notices', () => {
  it.each([
    ['ip', forwarded('192.0.2.1', CLIENT), 'untrusted-forwarded-for', 'WEIR_TRUSTED_PROXIES'],
    ['user', { headers: { 'x-user-id': 'alice' } }, 'untrusted-user-header', 'WEIR_TRUSTED_PROXIES'],
    ['apiKey', { headers: { 'x-api-key': '' } }, 'missing-caller', 'identity'],
  ])('tell once, and count always, why a rule by %s took the peer', (by, request, kind, remedy) => {
    const told = [];
    const { callers, engine, publish } = countingBy(by, {}, { onNotice: (notice) => told.push(notice.kind) });
    expect([callers(request), callers(request)]).toEqual([[`ip:${CLIENT}`], [`ip:${CLIENT}`]]);
    expect(told).toEqual([kind]);
    expect(engine.notices()).toEqual([
      { service: 'default/shop', kind, count: 2, message: expect.stringContaining(remedy) },
    ]);
    publish([]);
    expect(engine.notices()).toEqual([]);
  });
});
