import { diffDocuments } from '..';
import { rule, serviceWith } from '../test/documents';

function told(before, after) {
  const { changes, warnings } = diffDocuments(before, after);
  return [...changes.map(({ text }) => text), ...warnings.map(({ text }) => `! ${text}`)];
}

const newCount = 'starts a new count, so callers begin with a full allowance';
const partners = { name: 'partners', callers: ['alice'], limit: '600/min' };

// prettier-ignore
test.each([
  [{}, { limit: '60 per minute', cost: 1 }, []],
  [{ limit: ['1/s', '9/min'], match: { methods: ['GET', 'PUT'] } }, { limit: ['9/min', '1/s'], match: { methods: ['PUT', 'GET'] } }, []],
  [{}, { limit: '31/min' }, ['orders: 60 → 31 a minute for each user']],
  [{}, { limit: '30/min' }, ['orders: 60 → 30 a minute for each user', '! orders: the limit is cut by half or more']],
  [{}, { cost: 2 }, ['orders: cost 1 → 2', '! orders: the limit is cut by half or more']],
  [{}, { limit: '0/min' }, ['orders: 60 a minute → blocked for each user', '! orders: now blocks every request']],
  [{}, { limit: 'unlimited' }, ['orders: 60 a minute → unlimited for each user', '! orders: no longer limits anything']],
  [{}, { limit: { rate: '60/min', burst: 5 } }, ['orders: 60 a minute → 60 a minute, up to 5 at once for each user', '! orders: the burst is cut by half or more']],
  [{}, { limit: '60/hour' }, ['orders: 60 a minute → 60 an hour for each user', '! orders: the limit is cut by half or more', `! orders: the new window (an hour) ${newCount}`]],
  [{}, { algorithm: 'fixed-window' }, ['orders: algorithm token-bucket → fixed-window', `! orders: the new algorithm ${newCount}`]],
  [{}, { by: 'ip' }, ['orders: by user → ip', `! orders: counting each address ${newCount}`]],
  [{}, { mode: 'shadow' }, ['orders: mode enforce → shadow', '! orders: goes into shadow, and refuses nobody']],
  [{}, { match: { methods: ['POST'], path: '/a' } }, ['orders: matches every request → POST /a']],
  [{ match: { headers: { a: '1' } } }, { match: { attributes: { a: '1' } } }, ['orders: matches every request with a: 1 → every request with attribute a: 1']],
  [{}, { name: 'buying' }, ['buying: renamed from orders', `! buying: renamed from orders, which ${newCount}`]],
  [{}, { overrides: [partners] }, ['orders: new override "partners" for alice: 600 a minute']],
  [{ overrides: [partners] }, { overrides: [{ ...partners, callers: ['bob'], until: '2030-01-01' }] }, ['orders: override "partners": callers: adds bob; removes alice; ends never → 2030-01-01 00:00 UTC']],
  [{ overrides: [partners] }, {}, ['orders: removed override "partners" for alice: 600 a minute', '! orders: override "partners": the limit is cut by half or more']],
])('%j to %j', (before, after, sentences) => {
  const [old, next] = [before, after].map((fields) => serviceWith([rule({ by: 'user', ...fields })]));
  expect(told(old, next)).toEqual(sentences);
});

test('a first version tells all that it brings', () => {
  expect(told(undefined, serviceWith([rule({ mode: 'shadow' })], { upstream: 'http://a' }))).toEqual([
    'New service shop',
    'upstream: adds http://a',
    'orders: new rule, each address: 60 a minute, on every request; mode shadow',
    '! New upstream http://a: requests go there, with their credentials',
  ]);
});

test('a removed rule and narrower routes are risky', () => {
  expect(told(serviceWith([rule()]), serviceWith([], { pathPrefix: '/v1', exempt: ['192.0.2.7'] }))).toEqual([
    'pathPrefix: / → /v1',
    'exempt: adds 192.0.2.7',
    'orders: removed, was each address: 60 a minute, on every request',
    '! The hosts or pathPrefix change: some requests may no longer reach this service',
    '! No rule counts requests from 192.0.2.7 any more',
    '! orders: the rule is removed, and no longer limits its requests',
  ]);
});

test('a new order is risky only among rules with upstreams', () => {
  const plain = [rule({ name: 'a' }), rule({ name: 'b' })];
  const routing = plain.map((fields) => ({ ...fields, upstream: `http://${fields.name}` }));
  expect(told(serviceWith(plain), serviceWith(plain.toReversed()))).toEqual(['The rules are in a new order']);
  expect(told(serviceWith(routing), serviceWith(routing.toReversed()))[1]).toContain('change places');
});

test('every new caller is named, and a key by its short fingerprint', () => {
  const callers = Array.from({ length: 20 }, (_, index) => `key-${index}`);
  const [sentence] = told(
    serviceWith([rule({ by: 'apiKey' })]),
    serviceWith([rule({ by: 'apiKey', overrides: [{ callers, limit: 'unlimited' }] })]),
  );
  expect(sentence.match(/sha256:[0-9a-f]{8}…/g)).toHaveLength(20);
});
