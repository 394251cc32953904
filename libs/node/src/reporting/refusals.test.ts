import { parseRefusalId, refusalReportSchema, usageReportSchema } from '@weir/contracts';
import { createEngine } from '@weir/engine';
import { createMemoryLimiter } from '@weir/limiter';
import { fingerprint, resolveDocument } from '@weir/policy';
import { pino } from 'pino';
import { refusalOf } from '../answers/refusal';
import { logDecisions } from './decision-log';
import { Recorder } from './recorder';

const range = (count) => Array.from({ length: count }, (_, index) => index);
const address = (index) => `198.18.${index >> 8}.${index & 255}`;
const closed = (by, more = {}) => ({ name: 'closed', by, limit: '0/hour', ...more });
const TRACE = '4bf92f3577b34da6a3ce929d0e0e4736';

function node(documents, { tenants = ['acme'], sample = true, decisionLog = 'off' } = {}) {
  const now = () => Date.UTC(2030, 0, 1);
  const engine = createEngine({
    limiter: createMemoryLimiter({ now }),
    location: 'eu',
    trustedProxies: [],
    clientIpHeader: 'x-real-ip',
    now,
  });
  const lines = [];
  const log = pino({ level: 'error' }, { write: (line) => lines.push(JSON.parse(line)) });
  const recorder = new Recorder({ engine, log, usage: true, sample, now });
  logDecisions({ engine, log, location: 'eu' }, decisionLog);
  const policies = documents.map((document) => resolveDocument({ service: 'shop', ...document }));
  engine.configure(tenants.flatMap((tenant) => policies.map((policy) => ({ tenant, version: 7, policy }))));
  const requestOf = ({ target = '/', method = 'GET', headers = {}, ...stated }) => ({
    method,
    target,
    peer: '127.0.0.1',
    peerIsGateway: true,
    header: (name) => headers[name],
    stated,
  });
  async function read(kind, schema) {
    recorder.report();
    return schema.parse(JSON.parse((await recorder.outboxes[kind].read(9)).at(-1).text));
  }
  return {
    engine,
    lines,
    requestOf,
    send: ({ service = 'acme/shop', ...request } = {}) =>
      engine.decide(engine.service(service), requestOf(request)),
    refusals: async () => (await read('refusals', refusalReportSchema)).refusals,
    usage: () => read('usage', usageReportSchema),
  };
}

test('a refusal is recorded with its rule, identities and ids, and without secrets', async () => {
  const link = 'x8Kq2mZr7TnW4vLp9sYb';
  const rules = [closed(['user', 'param:link'], { match: { path: '/share/{link}' } })];
  const { engine, send, refusals, requestOf, lines } = node([{ rules }], { decisionLog: 'refused' });
  const key = `apiKey:${fingerprint('clear-key')}`;
  engine.customers.putRecord('acme', { caller: key, account: 'org', plan: 'Pro' });
  send();
  const decision = send({
    target: `/share/${link}?token=clear-token`,
    ip: '203.0.113.9',
    user: 'alice',
    apiKey: 'clear-key',
    headers: { 'x-request-id': 'req-1', traceparent: `00-${TRACE}-00f067aa0ba902b7-01` },
  });
  const facts = {
    service: 'acme/shop',
    version: 7,
    outcome: 'refused',
    limits: [{ owner: 'shop', rule: 'closed', caller: `["user:alice","param:link=${fingerprint(link)}"]` }],
    identities: ['user:alice', key, 'account:org', 'ip:203.0.113.9'],
    plan: 'pro',
    path: expect.stringMatching(/^\/share\/sha256:/),
    requestId: 'req-1',
    traceId: TRACE,
  };
  const recorded = await refusals();
  expect(recorded).toMatchObject([{ ...facts, id: decision.refusalId, count: 1 }]);
  expect(lines).toMatchObject([{ ...facts, refusalId: decision.refusalId }]);
  expect(JSON.stringify([recorded, lines])).not.toMatch(new RegExp(`clear-|${link}`));
  expect(refusalOf(decision, requestOf({})).headers.slice(-2)).toEqual([
    'X-Weir-Refusal-Id',
    decision.refusalId,
  ]);
});

test.each([
  ['off', []],
  ['refused', ['refused', 'blocked']],
  ['all', ['allowed', 'refused', 'blocked']],
])('the decision log %s holds %j', async (decisionLog, outcomes) => {
  const { engine, send, lines, refusals } = node([{ rules: [closed('ip', { limit: '1/hour' })] }], {
    decisionLog,
  });
  engine.customers.putBlock('acme', { caller: 'user:eve', untilMs: Infinity });
  expect(send().refusalId).toBeUndefined();
  [{}, { user: 'eve' }].forEach((request) => send(request));
  expect(lines.map(({ outcome }) => outcome)).toEqual(outcomes);
  expect((await refusals()).map(({ outcome }) => outcome)).toEqual(['refused', 'blocked']);
});

test("one caller's flood takes three records, and each of its answers has the id of one", async () => {
  const { send, refusals } = node([{ rules: [closed('apiKey')] }]);
  const ids = new Set(range(5000).map((index) => send({ apiKey: 'k', ip: address(index) }).refusalId));
  const recorded = await refusals();
  expect(recorded.map(({ count }) => count)).toEqual([1, 1, 4998]);
  expect(ids).toEqual(new Set(recorded.map(({ id }) => id)));
});

test.each([
  ['keys', 'apiKey', (index) => ({ ip: '203.0.113.1', apiKey: `k${index}` })],
  ['users', 'all', (index) => ({ ip: address(index), apiKey: 'k', user: `u${index}` })],
  ['addresses', 'ip', (index) => ({ ip: address(index), apiKey: 'k' })],
  ['paths', ['user', 'param:id'], (index) => ({ user: 'eve', target: `/${index}` })],
  ['everything, in another tenant', 'ip', (index) => ({ service: 'other/shop', ip: address(index) })],
])('a flood that varies its %s leaves room for quiet callers', async (_, by, flood) => {
  const { send, refusals } = node([{ rules: [closed(by, { match: { path: '/{id}' } })] }], {
    tenants: ['acme', 'other'],
  });
  range(3000).forEach((index) => send({ target: '/1', ...flood(index) }));
  const quiet = range(40).map((index) =>
    send({ target: '/1', user: `quiet${index}`, ip: `192.0.2.${index}` }),
  );
  const recorded = await refusals();
  expect(recorded.length).toBeLessThanOrEqual(140);
  expect(recorded.slice(-40).map(({ id }) => id)).toEqual(quiet.map(({ refusalId }) => refusalId));
});

test("a refusal that finds no room still leads to its sender's others", async () => {
  const { send, refusals } = node([{ rules: [closed('ip')] }]);
  const ids = range(200).map((index) => send({ user: 'eve', ip: address(index) }).refusalId);
  const senders = [...ids, ...(await refusals()).map(({ id }) => id)].map((id) => parseRefusalId(id).sender);
  expect(new Set(senders).size).toBe(1);
});

test('text that Postgres refuses spoils no report, and without the sample no path is kept', async () => {
  const request = { method: 'G\0T', target: '/a\0\ud800', headers: { 'x-request-id': 'a\0b' } };
  const [sampling, other] = [true, false].map((sample) => node([{ rules: [closed('all')] }], { sample }));
  [sampling, other].forEach(({ send }) => send(request));
  expect(await sampling.refusals()).toMatchObject([{ method: 'G�T', path: '/a��', identities: [] }]);
  expect(Object.keys((await other.refusals())[0])).not.toEqual(expect.arrayContaining(['path']));
});

test('a shared quota counts a request once, and each service has its part in every rule', async () => {
  const rules = ['2/hour', '9/hour'].map((limit, index) => ({ name: `r${index}`, by: 'user', limit }));
  const { send, usage } = node([
    { rules: [] },
    { service: 'blog', rules: [] },
    { service: 'plan', appliesTo: 'all', rules },
  ]);
  ['acme/blog', 'acme/shop', 'acme/shop'].forEach((service) => send({ service, user: 'alice' }));
  const { counts, callers } = await usage();
  const rows = (list) =>
    list.map(({ service, rule, allowed, refused }) => `${service} ${rule} ${allowed} ${refused}`).sort();
  const ofRules = [
    'acme/blog plan/r0 1 0',
    'acme/blog plan/r1 1 0',
    'acme/plan r0 2 1',
    'acme/plan r1 2 0',
    'acme/shop plan/r0 1 1',
    'acme/shop plan/r1 1 0',
  ];
  expect(rows(counts)).toEqual([...ofRules, 'acme/blog  1 0', 'acme/plan  2 1', 'acme/shop  1 1'].sort());
  expect(rows(callers)).toEqual(ofRules);
});

test.each(['x-forwarded-for', 'x-real-ip'])(
  'the address that a gateway sends in %s is recorded',
  async (name) => {
    const { send, refusals } = node([{ rules: [closed('all')] }]);
    send({ headers: { [name]: '203.0.113.9' } });
    expect(await refusals()).toMatchObject([{ identities: ['ip:203.0.113.9'] }]);
  },
);
