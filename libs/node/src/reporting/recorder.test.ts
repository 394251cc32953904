import { sampleReportSchema, usageReportSchema } from '@weir/contracts';
import { createEngine } from '@weir/engine';
import { rankOf } from '@weir/insight';
import { createMemoryLimiter } from '@weir/limiter';
import { fingerprint, resolveDocument } from '@weir/policy';
import { pino } from 'pino';
import { Outbox } from './outbox';
import { Recorder } from './recorder';
import { Sampler } from './sampler';

const range = (count) => Array.from({ length: count }, (_, index) => index);
const address = (index) => `198.18.${index >> 8}.${index & 255}`;
const perAddress = { name: 'per-address', by: 'ip', limit: '2/hour' };

function node(rules, switches = {}) {
  const clock = { ms: Date.UTC(2030, 0, 1) };
  const now = () => clock.ms;
  const engine = createEngine({ limiter: createMemoryLimiter({ now }), location: 'eu', trustedProxies: [] });
  const recorder = new Recorder({
    engine,
    log: pino({ level: 'silent' }),
    usage: true,
    sample: true,
    now,
    ...switches,
  });
  const publish = (...documents) =>
    engine.configure(
      documents.map((document) => ({ tenant: 'acme', version: 1, policy: resolveDocument(document) })),
    );
  publish({ service: 'shop', rules }, { service: 'quiet', rules });
  async function drain(kind, schema) {
    const reports = await recorder.outboxes[kind].read(100);
    await recorder.outboxes[kind].remove(reports.map(({ id }) => id));
    return reports.map(({ text }) => schema.parse(JSON.parse(text)));
  }
  return {
    clock,
    engine,
    publish,
    async stop() {
      recorder.stop();
      return drain('usage', usageReportSchema);
    },
    send: (peer, { target = '/', headers = {}, service = 'shop' } = {}) =>
      engine.decide(engine.service(`acme/${service}`), {
        method: 'GET',
        target,
        peer,
        peerIsGateway: false,
        header: (name) => headers[name],
      }),
    async report() {
      recorder.report();
      return {
        usage: (await drain('usage', usageReportSchema))[0],
        sample: (await drain('sample', sampleReportSchema))[0],
      };
    },
  };
}

test('a report holds what happened since the last, by service, rule and caller', async () => {
  const { send, report } = node([
    { ...perAddress, limit: ['2/hour', '9/day'] },
    { name: 'trial', by: 'all', limit: '1/hour', mode: 'shadow' },
  ]);
  range(5).forEach(() => send('203.0.113.1'));
  expect((await report()).usage).toMatchObject({
    counts: [
      { service: 'acme/shop', rule: '', allowed: 2, refused: 3, shadowRefused: 1 },
      { rule: 'per-address', allowed: 2, refused: 3, shadowRefused: 0 },
      { rule: 'trial', allowed: 2, refused: 0, shadowRefused: 1 },
    ],
    callers: [
      { rule: 'per-address', caller: 'ip:203.0.113.1', allowed: 2, refused: 3 },
      { rule: 'trial', caller: 'all', allowed: 2, shadowRefused: 1 },
    ],
  });
  expect(await report()).toEqual({});
  send('203.0.113.1');
  expect((await report()).usage).toMatchObject({
    sequence: 2,
    counts: [{ allowed: 0, refused: 1 }, { refused: 1 }],
  });
});

test('a rule or service that comes and goes between two reports is still reported', async () => {
  const { send, publish, report } = node([perAddress]);
  send('203.0.113.1');
  publish({ service: 'shop', rules: [{ ...perAddress, name: 'brief' }] });
  send('203.0.113.1');
  publish();
  expect((await report()).usage.counts.map(({ rule, allowed }) => [rule, allowed])).toEqual([
    ['', 2],
    ['per-address', 1],
    ['brief', 1],
  ]);
});

test('a request that ends long after its service was removed is still reported', async () => {
  const { engine, send, publish, report } = node([perAddress]);
  const removed = engine.service('acme/shop');
  send('203.0.113.1');
  publish();
  await report();
  engine.decide(removed, {
    method: 'GET',
    target: '/',
    peer: '203.0.113.2',
    peerIsGateway: false,
    header() {},
  });
  expect((await report()).usage).toMatchObject({
    counts: [{ allowed: 1 }, { rule: 'per-address', allowed: 1 }],
    callers: [{ caller: 'ip:203.0.113.2', allowed: 1 }],
  });
});

test('busy callers are all counted exactly, and a heavy one is found among very many', async () => {
  const { send, report } = node([{ ...perAddress, limit: '9999/hour' }], { sample: false });
  range(300).forEach((index) => send(address(index % 100)));
  const reported = [...(await report()).usage.callers, ...(await report()).usage.callers];
  expect(reported.map(({ allowed }) => allowed)).toEqual(range(100).fill(3));

  range(20_000).forEach((index) => send(index % 100 === 0 ? '203.0.113.1' : address(index)));
  const { callers, counts } = (await report()).usage;
  expect([callers.length, callers[0], counts[0].allowed]).toMatchObject([
    50,
    { caller: 'ip:203.0.113.1', allowed: 200 },
    20_000,
  ]);
});

test("callers that wait their turn are reported at a stop, also after their rule's removal", async () => {
  const { send, publish, stop } = node([perAddress], { sample: false });
  range(200).forEach((index) => send(address(index)));
  publish();
  expect((await stop()).flatMap(({ callers }) => callers)).toHaveLength(200);
});

test('the sample holds no key, query or header that no rule names', async () => {
  const { send, report } = node([
    { name: 'orgs', by: ['header:x-org', 'header:authorization'], limit: '9/s' },
  ]);
  const headers = { 'x-api-key': 'secret-1', authorization: 'secret-2', cookie: 'secret-3', 'x-org': 'acme' };
  send('203.0.113.1', {
    target: 'http://me:secret-4@shop.example/a;jsessionid=secret-5/b?key=secret-6#secret-7',
    headers,
  });
  const reports = await report();
  expect(JSON.stringify(reports)).not.toContain('secret');
  expect(reports.sample.parts[0].requests).toEqual([
    {
      atMs: Date.UTC(2030, 0, 1),
      method: 'GET',
      path: '/a/b',
      ip: '203.0.113.1',
      key: fingerprint('secret-1'),
      headers: [
        ['x-org', 'acme'],
        ['authorization', fingerprint('secret-2')],
      ],
    },
  ]);
});

test.each([
  ['its own budget', { perService: 200, total: 9999 }],
  ["all services' budget", { perService: 9999, total: 200 }],
])('past %s a busy service keeps whole sequences of fewer callers, and later recovers', (_, budget) => {
  const { send, engine, clock } = node([perAddress], { usage: false });
  const sampler = new Sampler(() => clock.ms, budget);
  engine.observe((service, _request, _decision, { identity }) => sampler.consider(service, identity, false));
  send('203.0.113.1', { service: 'quiet' });
  range(2000).forEach((index) => send(address(index % 500)));

  const [quiet, ...busy] = sampler.take().parts;
  const kept = busy.flatMap(({ requests }) => requests.map(({ ip }) => ip));
  const drawn = range(2000)
    .map((index) => address(index % 500))
    .filter((ip) => rankOf(`ip:${ip}`) >= busy[0].floor);
  expect([quiet.floor, quiet.requests.length]).toEqual([0, 1]);
  expect(kept.sort()).toEqual(drawn.sort());
  expect(kept.length).toBeGreaterThan(50);
  expect(kept.length).toBeLessThanOrEqual(200);

  for (const minute of range(8)) {
    clock.ms += 60_000 + minute;
    sampler.take();
  }
  send(address(1));
  expect(sampler.take().parts).toMatchObject([{ floor: 0 }]);
});

test('under lasting traffic the sample of all services shrinks to a tenth of its budget a report', () => {
  const { send, engine, clock } = node([perAddress], { usage: false });
  const sampler = new Sampler(() => clock.ms, { perService: 9999, total: 500 });
  engine.observe((service, _request, _decision, { identity }) => sampler.consider(service, identity, false));
  const kept = range(10).map(() => {
    range(400).forEach((index) => send(address(index)));
    return sampler.take().parts.flatMap(({ requests }) => requests).length;
  });
  expect(kept[0]).toBe(400);
  expect(kept.at(-1)).toBeGreaterThan(0);
  expect(kept.reduce((sum, count) => sum + count)).toBeLessThanOrEqual(500 + 9 * 50);
});

test('each switch turns its recording off', async () => {
  const reportsWith = async (switches) => {
    const { send, report } = node([perAddress], switches);
    send('203.0.113.1');
    return Object.values(await report()).map(Boolean);
  };
  expect([await reportsWith({ sample: false }), await reportsWith({ usage: false })]).toEqual([
    [true, false],
    [false, false],
  ]);
});

test('a full outbox drops its oldest reports', async () => {
  const outbox = new Outbox(1000);
  for (const index of range(10)) outbox.add(index, { padding: 'x'.repeat(200) });
  expect([(await outbox.read(99)).map(({ id }) => id), outbox.dropped]).toEqual([['8', '9', '10'], 7]);
});

test('no report holds a secret from a path', async () => {
  const token = '3f2b8c1e-9d4a-4e7b-a1c5-0b6d2e8f7a94';
  const { send, report } = node([{ ...perAddress, match: { path: '/reset/{id}' }, by: 'param:id' }]);
  send('203.0.113.1', { target: `/reset/${token}?from=mail` });
  const { usage, sample } = await report();
  expect(usage.callers).toMatchObject([{ caller: `param:id=${fingerprint(token)}` }]);
  expect(sample.parts[0].requests).toMatchObject([{ path: `/reset/${fingerprint(token)}` }]);
});
