import fc from 'fast-check';
import { configOf, startEngine, stating } from './test/harness';

const ruleOn = (match, rest = {}) => ({
  rules: [{ name: 'limited', match, by: 'ip', limit: '1/hour', ...rest }],
});
const matches = (match, request) => startEngine(ruleOn(match)).callers(request).length > 0;

describe('spellings of a path', () => {
  it('share one count', () => {
    const { outcomes } = startEngine(ruleOn({ methods: ['POST'], path: '/api/orders' }));
    const others = ['/api/orders/', '//api//orders', '/api/%6Frders', '/api/x/../orders', '/api/orders?a=1'];
    const requests = ['/api/orders', ...others, '/api/orders-old'].map((target) => ({
      method: 'POST',
      target,
    }));
    expect(outcomes(...requests)).toEqual(['allowed', ...others.map(() => 'refused'), 'allowed']);
  });

  it.each([
    '/API/Orders',
    '/api/%4Frders',
    '/api/%u006Frders',
    '/api%2Forders',
    '/api%5corders',
    '/api\\orders',
    '/api/orders%2f',
    '/api;v=1/orders;jsessionid=2',
    '/api/orders;a/b',
    '/api/./orders/.',
    '/api/x/%2e%2E/orders',
    '/api/x/..;/orders',
    '/api/x%2F..%2Forders',
    '/api/x\\..\\orders',
    '/api/x//../orders',
    '/api/orders//..',
    '/../../api/orders',
    '/api/orders#top',
    '/api/orders\xa0',
    '/api/orders/\f',
    '/api/ord\ters',
    '//user@host/api/orders\t',
    '/x#/../api/orders',
    '/api/orders?next=/../x',
    'http://example.com/api/orders',
    '//example.com/api/orders',
    'api/orders',
    `${'/'.repeat(5000)}api/orders`,
    `/api${'/x'.repeat(200)}${'/..'.repeat(200)}/orders`,
  ])('include no. %#', (target) => {
    expect(matches({ path: '/api/orders' }, { target })).toBe(true);
  });

  it.each([
    '/api',
    '/api/orders/1',
    '/api/order',
    '/api/%256Frders',
    '/x?/api/orders',
    '/api/orders/../x',
    '/%',
    '*',
    '',
  ])('do not include "%s"', (target) => expect(matches({ path: '/api/orders' }, { target })).toBe(false));

  it.each(['/café', '/caf%C3%A9', '/CAF%c3%89', '/caf\xc3\xa9'])('of /café include %s', (target) => {
    expect(matches({ path: '/café' }, { target })).toBe(true);
  });

  it('never escape the rule, nor change a parameter', () => {
    const { callers } = startEngine(ruleOn({ path: '/v1/shops/{shop}/orders' }, { by: 'param:shop' }));
    const escape = (letter) => `%${letter.charCodeAt(0).toString(16)}`;
    const spelled = (word, foldsCase) =>
      fc
        .tuple(
          ...[...word].map((letter) =>
            fc.constantFrom(letter, escape(letter), foldsCase ? letter.toUpperCase() : letter),
          ),
        )
        .map((letters) => letters.join(''));
    const slash = fc.constantFrom('/', '//', '/./', '/x/../', '/x/%2E./', '%2F', '\\', '%5C');
    const target = fc.tuple(
      fc.constantFrom('/', '//', '/../'),
      spelled('v1', true),
      slash,
      spelled('shops', true),
      slash,
      spelled('Acme', false),
      slash,
      spelled('orders', true),
      fc.constantFrom('', '/', ';a=1', '?a=/b', '#top'),
    );
    fc.assert(
      fc.property(
        target,
        (parts) => void expect(callers({ target: parts.join('') })).toContain('param:shop=Acme'),
      ),
      { seed: 1, numRuns: 1000 },
    );
  });
});

describe('dot segments', () => {
  it.each([
    [{ path: '/graphql/*' }, '/graphql/../x'],
    [{ path: '/graphql/*' }, '/graphql/.%2E/x?a=1'],
    [{ path: '/users/{id}/posts' }, '/users/./posts'],
    [{ except: ['/public/*'] }, '/private/../public/a'],
  ])('stay under %j in %s, unless the proxy resolves them', (match, target) => {
    const found = [true, false, true].map((peerIsGateway) => matches(match, { target, peerIsGateway }));
    expect(found).toEqual([true, false, true]);
  });
});

describe('patterns', () => {
  it.each([
    ['/users/*', '/users', true],
    ['/users/*', '/users/1/posts', true],
    ['/users/*', `/users${'/a'.repeat(500)}`, true],
    ['/users/*', '/users2', false],
    ['/users/:id', '/users/1', true],
    ['/users/{id}', '/users/a%2Fb', true],
    ['/users/{id}', '/users/', false],
    ['/users/{id}', '/users/1/posts', false],
    ['/', '/?a=1', true],
    ['/', '/a', false],
    ['/__proto__', '/constructor', false],
  ])('no. %#: %s', (path, target, expected) => expect(matches({ path }, { target })).toBe(expected));

  it('all apply, in the order of the document, once each', () => {
    const paths = ['/a/{x}', '/*', '/a/b', '/c', '/a/*'];
    const { send } = startEngine({
      rules: paths.map((path, n) => ({ name: `r${n}`, match: { path }, by: 'ip', limit: '9/s' })),
    });
    for (const target of ['/a/b', '/a/b;c']) {
      expect(send({ target }).limits.map(({ active }) => active.policyName)).toEqual([
        'r0',
        'r1',
        'r2',
        'r4',
      ]);
    }
  });

  it.each([
    ['/public/logo.png', false],
    ['/PUBLIC//a%20b', false],
    ['/public/..%2Fprivate', true],
    ['/public/..;/private', true],
    ['/public/..\\private', true],
    ['/public%2Fprivate', true],
    ['/public/../private', true],
  ])('in except excuse %s only if every reading is excepted', (target, expected) => {
    expect(matches({ except: ['/public/*'] }, { target })).toBe(expected);
  });
});

describe('other conditions', () => {
  it.each([
    [['GET'], { method: 'HEAD' }, true],
    [['HEAD'], { method: 'GET' }, false],
    [['GET'], { method: 'get' }, true],
    [['GET'], { method: undefined }, false],
    [['DELETE'], { method: 'POST' }, false],
    [['DELETE'], { method: 'POST', headers: { 'x-http-method-override': 'delete' } }, true],
    [['DELETE'], { method: 'POST', target: '/?_method=DELETE' }, true],
    [['POST'], { method: 'POST', headers: { 'x-http-method-override': 'GET' } }, true],
  ])('methods %j on %j', (methods, request, expected) =>
    expect(matches({ methods }, request)).toBe(expected),
  );

  it('leave a check without a path to the rules for every path', () => {
    expect(matches({ path: '/orders/*' }, { target: undefined })).toBe(false);
    expect(matches({ path: '/*' }, { target: undefined })).toBe(true);
    expect(matches({ except: ['/health'] }, { target: undefined })).toBe(true);
  });

  it('find a header in any of its lines, and a secret one by its fingerprint', () => {
    const match = { headers: { 'X-Tier': 'free', 'X-Api-Key': 'k1' } };
    expect(matches(match, { headers: { 'x-tier': ['pro', 'free', 'pro'], 'x-api-key': 'k1' } })).toBe(true);
    expect(matches(match, { headers: { 'x-tier': 'pro', 'x-api-key': 'k1' } })).toBe(false);
    expect(matches(match, { headers: { 'x-tier': 'free', 'x-api-key': 'k2' } })).toBe(false);
  });

  it('compare attributes', () => {
    expect(matches({ attributes: { model: 'big' } }, stating({ attributes: { model: 'big' } }))).toBe(true);
    expect(matches({ attributes: { model: 'big' } }, stating({ attributes: { model: 'small' } }))).toBe(
      false,
    );
  });
});

describe('routing', () => {
  const documents = [
    { service: 'rest', ...ruleOn({ path: '/admin/*' }) },
    { service: 'public', pathPrefix: '/public', rules: [] },
    { service: 'api', hosts: ['api.example.com', 'bücher.example'], pathPrefix: '/v1', rules: [] },
    { service: 'users', hosts: ['api.example.com'], pathPrefix: '/v1/users', rules: [] },
    { service: 'checks', hosts: ['checks.example.com'], upstream: undefined, rules: [] },
  ];
  const { engine } = startEngine(documents);

  it.each([
    ['API.Example.com.:8443', '/v1', 'api'],
    ['xn--bcher-kva.example', '/v1/x', 'api'],
    ['api.example.com', '/V1//%75sers/1', 'users'],
    ['api.example.com', '/v1;a/users', 'users'],
    ['api.example.com', '/v1/users/../x', 'api'],
    ['api.example.com', '/v10', undefined],
    ['checks.example.com', '/', 'rest'],
    ['not a host', '/public/a', 'public'],
  ])('takes %s%s to %s', (host, target, name) => {
    expect(engine.route(host, target)?.config.policy.service).toBe(name);
  });

  it("doesn't let a path hide from one service's rules under another's prefix", () => {
    const target = '/public/..%2Fadmin';
    const request = {
      method: 'GET',
      target,
      peer: '192.0.2.1',
      peerIsGateway: false,
      header: () => undefined,
    };
    const outcomes = [1, 2].map(() => engine.decide(engine.route('localhost', target), request).outcome);
    expect(outcomes).toEqual(['allowed', 'refused']);
  });

  it('prefers the later of two services on one route, and finds services by name', () => {
    const { engine } = startEngine([]);
    engine.configure([configOf({ rules: [] }), configOf({ rules: [] }, 'acme')]);
    expect(engine.route('localhost', '/').id).toBe('acme/shop');
    expect(['shop', 'default/shop', 'acme/shop', 'acme'].map((name) => engine.service(name)?.id)).toEqual([
      'default/shop',
      'default/shop',
      'acme/shop',
      undefined,
    ]);
  });
});
