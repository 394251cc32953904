import { once } from 'node:events';
import { createServer } from 'node:http';
import { waitFor } from '@weir/testing';
import { exportJWK, generateKeyPair, SignJWT, UnsecuredJWT } from 'jose';
import { CLIENT, startEngine } from '../test/harness';

const BY_ADDRESS = `ip:${CLIENT}`;
const MINUTE = 60_000;
const usual = { iss: 'https://id.example.com', aud: 'shop', sub: 'alice' };

async function newKey(kid) {
  const { privateKey, publicKey } = await generateKeyPair('ES256');
  return {
    jwk: { ...(await exportJWK(publicKey)), kid },
    sign: (claims = {}, header = { kid }) =>
      new SignJWT({ ...usual, ...claims }).setProtectedHeader({ alg: 'ES256', ...header }).sign(privateKey),
  };
}

let first, second, server, provider;

beforeAll(async () => {
  [first, second] = await Promise.all([newKey('first'), newKey('second')]);
});

beforeEach(async () => {
  const state = (provider = { keys: [first], fetches: 0, health: 'well' });
  server = createServer((_request, response) => {
    state.fetches++;
    if (state.health === 'broken') response.writeHead(500).end('{"keys":[]}');
    if (state.health === 'well') response.end(JSON.stringify({ keys: state.keys.map(({ jwk }) => jwk) }));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
});

afterEach(() => {
  server.closeAllConnections();
  server.close();
});

function start(...settings) {
  const jwksUrl = `http://127.0.0.1:${server.address().port}/keys?secret=1`;
  const failures = [];
  const started = startEngine(
    (settings.length > 0 ? settings : [{}]).map((own, index) => ({
      service: `s${index}`,
      identity: { user: { jwt: { jwksUrl, issuer: usual.iss, audience: usual.aud, claim: 'sub', ...own } } },
      rules: [{ name: 'users', by: 'user', limit: '1000/hour' }],
    })),
    {
      fetch,
      onKeySetFailure: (url, error) =>
        failures.push(`${new URL(url).pathname}${new URL(url).search}: ${error.message}`),
    },
  );
  const withToken = (token, service?) =>
    started.send({ service, headers: { authorization: `Bearer ${token}` } });
  const callerOf = async (token, service?) => (await withToken(await token, service)).limits[0].caller;
  // On a busy machine the keys may take longer than a request waits for them.
  const untilAccepted = (key) => {
    let jti = 0;
    return waitFor(
      'the key to be accepted',
      async () => (await callerOf(key.sign({ jti: String(jti++) }))) !== BY_ADDRESS,
    );
  };
  return { ...started, withToken, callerOf, untilAccepted, failures };
}

it('verifies a token once, and then answers without a promise', async () => {
  const { withToken, callerOf, untilAccepted } = start();
  await untilAccepted(first);
  const token = await first.sign();
  expect(await Promise.all([callerOf(token), callerOf(token)])).toEqual(['user:alice', 'user:alice']);
  expect(withToken(token).limits[0]).toMatchObject({ caller: 'user:alice' });
  expect(provider.fetches).toBe(1);
});

it('counts by address what is forged, foreign, expired or nameless', async () => {
  const { callerOf, untilAccepted, clock, engine, withToken } = start();
  await untilAccepted(first);
  const genuine = await first.sign();
  await callerOf(genuine);
  const [header, , signature] = genuine.split('.');
  const tokens = [
    [header, (await first.sign({ sub: 'bob' })).split('.')[1], signature].join('.'),
    second.sign({}, { kid: 'first' }),
    new UnsecuredJWT(usual).encode(),
    new SignJWT(usual).setProtectedHeader({ alg: 'HS256', kid: 'first' }).sign(Buffer.from(first.jwk.x)),
    first.sign({ iss: 'https://other.example' }),
    first.sign({ aud: 'other' }),
    first.sign({ exp: clock.ms / 1000 - 60 }),
    first.sign({ sub: undefined }),
    'junk',
  ];
  for (const token of tokens) expect(await callerOf(token)).toBe(BY_ADDRESS);
  expect(engine.notices().map(({ kind }) => kind)).toEqual(['unverified-jwt']);
  expect(withToken(genuine).limits[0].caller).toBe('user:alice');
});

it('decides a request with a fresh token once, so that instances take turns', async () => {
  const upstream = ['http://127.0.0.1:9001', 'http://127.0.0.1:9002'];
  const { withToken, untilAccepted, publish, engine } = start();
  await untilAccepted(first);
  publish({
    upstream,
    identity: { user: engine.services()[0].config.policy.user },
    rules: [
      { name: 'users', by: 'user', limit: '1000/hour' },
      { name: 'instances', by: 'upstream', limit: '1000/hour' },
    ],
  });
  const served = [];
  for (let n = 0; n < 10; n++)
    served.push(...(await withToken(await first.sign({ sub: `u${n}` }))).upstreams);
  expect(served).toEqual(Array(5).fill(upstream).flat());
});

it('waits for a fresh token only where a rule or a block needs its user', async () => {
  const { send, untilAccepted, publish, engine } = start();
  await untilAccepted(first);
  publish({
    identity: { user: engine.services()[0].config.policy.user },
    rules: [
      { name: 'addresses', by: 'ip', limit: '1000/hour' },
      { name: 'users', match: { path: '/users' }, by: 'user', limit: '1000/hour' },
      {
        name: 'plans',
        match: { path: '/plans' },
        by: 'ip',
        limit: '1/hour',
        overrides: [{ plans: ['pro'], limit: '2/hour' }],
      },
    ],
  });
  let jti = 0;
  const sendFresh = async (target) => {
    const decision = send({
      target,
      headers: { authorization: `Bearer ${await first.sign({ jti: `n${jti++}` })}` },
    });
    return [decision instanceof Promise, (await decision).outcome];
  };
  expect(await sendFresh('/')).toEqual([false, 'allowed']);
  expect(await sendFresh('/users')).toEqual([true, 'allowed']);
  expect(await sendFresh('/plans')).toEqual([true, 'allowed']);
  engine.customers.putBlock('default', { caller: 'user:alice', untilMs: Infinity });
  expect(await sendFresh('/')).toEqual([true, 'blocked']);
});

it('verifies each token of a repeated header', async () => {
  const { send, untilAccepted } = start();
  await untilAccepted(first);
  const authorization = [
    `Bearer ${await first.sign({ sub: 'a' })}`,
    `Bearer ${await first.sign({ sub: 'b' })}`,
  ];
  const { limits } = await send({ headers: { authorization } });
  expect(limits.map(({ caller }) => caller)).toEqual(['user:a', 'user:b']);
});

it('stops believing a remembered token when it expires', async () => {
  const { callerOf, untilAccepted, clock } = start();
  await untilAccepted(first);
  const token = await first.sign({ exp: clock.ms / 1000 + 60 });
  expect(await callerOf(token)).toBe('user:alice');
  clock.ms += 2 * MINUTE;
  expect(await callerOf(token)).toBe(BY_ADDRESS);
});

it("judges one token by each service's own settings", async () => {
  const { callerOf, untilAccepted } = start({}, { audience: 'other' }, { claim: 'org.id' });
  await untilAccepted(first);
  const token = await first.sign({ org: { id: 7 } });
  expect(await Promise.all(['s0', 's1', 's2'].map((service) => callerOf(token, service)))).toEqual([
    'user:alice',
    BY_ADDRESS,
    'user:7',
  ]);
});

it('follows a rotation: a new key at once, a withdrawn one within minutes', async () => {
  const { callerOf, untilAccepted, clock } = start();
  await untilAccepted(first);
  provider.keys = [first, second];
  await untilAccepted(second);
  expect(await callerOf(second.sign({}, {}))).toBe('user:alice');
  provider.keys = [second];
  clock.ms += 6 * MINUTE;
  await waitFor('the old key to be dropped', async () => (await callerOf(first.sign())) === BY_ADDRESS);
});

it('fetches only a few times for a flood of unknown keys', async () => {
  const { callerOf } = start();
  for (let n = 0; n < 30; n++) expect(await callerOf(second.sign({}, { kid: `k${n}` }))).toBe(BY_ADDRESS);
  expect(provider.fetches).toBeLessThanOrEqual(4);
});

it.each(['broken', 'silent'])('keeps the last keys while their server is %s', async (health) => {
  const { callerOf, untilAccepted, clock } = start();
  await untilAccepted(first);
  provider.health = health;
  clock.ms += 60 * MINUTE;
  expect(await callerOf(first.sign())).toBe('user:alice');
  await waitFor('a fetch', () => provider.fetches === 2);
  expect([await callerOf(second.sign()), await callerOf(first.sign())]).toEqual([BY_ADDRESS, 'user:alice']);
});

it('has fetched the keys by the time of the first token, and not again for a new config', async () => {
  const { untilAccepted, engine } = start();
  await waitFor('a fetch', () => provider.fetches === 1);
  engine.configure(engine.services().map(({ config }) => ({ ...config })));
  await untilAccepted(first);
  expect(provider.fetches).toBe(1);
});

it('recovers from a server that was down at first', async () => {
  provider.health = 'broken';
  const { callerOf, untilAccepted } = start();
  expect(await callerOf(first.sign())).toBe(BY_ADDRESS);
  await waitFor('a fetch', () => provider.fetches > 0);
  provider.health = 'well';
  await untilAccepted(first);
  expect(await callerOf(first.sign())).toBe('user:alice');
});

it('tells why the keys cannot be fetched, once for each outage', async () => {
  provider.health = 'broken';
  const { callerOf, untilAccepted, failures, clock } = start();
  let jti = 0;
  const tryUntil = (what, condition) =>
    waitFor(what, async () => {
      clock.ms += MINUTE;
      await callerOf(second.sign({ jti: String(jti++) }));
      return condition();
    });
  await tryUntil('three fetches', () => provider.fetches >= 3);
  expect(failures).toEqual(['/keys: It answered 500.']);
  provider.health = 'well';
  clock.ms += MINUTE;
  await untilAccepted(first);
  server.close().closeAllConnections();
  await tryUntil('the second outage', () => failures.length === 2);
  expect(failures[1]).not.toContain('fetch failed');
});
