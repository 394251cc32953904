import { configOf, requestOf, startEngine } from '../test/harness';

const rules = (count, more = {}) =>
  Array.from({ length: count }, (_, index) => ({ name: `r${index}`, by: 'ip', limit: '3/min', ...more }));

function start() {
  const [turns, pauses] = [[], []];
  const { engine } = startEngine([], {
    nextTurn: (resume, pauseMs) => turns.push(resume) && pauses.push(pauseMs),
  });
  engine.configure([
    configOf({ rules: rules(101, { match: { path: '/costly' } }) }, 'large'),
    configOf({ rules: rules(1) }, 'small'),
  ]);
  const send = (tenant, target = '/costly') =>
    engine.decide(engine.service(`${tenant}/shop`), requestOf({ target }));
  return { engine, turns, pauses, send, allowed: () => engine.service('large/shop').stats.allowed };
}

test("a tenant's costly requests are decided one a turn, in order, and another tenant's at once", async () => {
  const { turns, send, allowed } = start();
  const decisions = [send('large'), send('large'), send('large'), send('large')];
  expect(send('small').outcome).toBe('allowed');
  for (const expected of [1, 2, 3]) {
    expect(allowed()).toBe(expected);
    turns.shift()();
  }
  const outcomes = (await Promise.all(decisions)).map(({ outcome }) => outcome);
  expect(outcomes).toEqual(['allowed', 'allowed', 'allowed', 'refused']);
  turns.shift()();
  expect(turns).toEqual([]);
  expect(send('large').outcome).toBe('refused');
});

test('cheap requests wait only behind a costly one, and then go together', () => {
  const { turns, send, allowed } = start();
  expect([send('large', '/').outcome, send('large', '/').outcome, turns]).toEqual(['allowed', 'allowed', []]);
  for (const target of ['/costly', '/', '/']) void send('large', target);
  turns.shift()();
  expect([allowed(), turns]).toEqual([5, []]);
});

test("charges and Envoy's calls wait their turn too", async () => {
  const { engine, turns, send, allowed } = start();
  const service = engine.service('large/shop');
  const request = requestOf({ target: '/costly', stated: { ip: '203.0.113.1', cost: 1 } });
  void send('large');
  const [charged, checked] = [engine.charge(service, request), engine.decideTogether(service, [request])];
  turns.shift()();
  expect([(await charged).limits[0].remaining, allowed()]).toEqual([2, 1]);
  turns.shift()();
  expect((await checked)[0].limits[0].remaining).toBe(1);
});

test('a tenant pauses only while another has traffic', () => {
  const { turns, pauses, send } = start();
  for (const tenant of ['large', 'large', 'large', 'small']) void send(tenant);
  turns.shift()();
  turns.shift()();
  expect(pauses).toEqual([0, 101 / 50, 0]);
});

test('past 10,000 waiting requests, their tenant alone is turned away', () => {
  const { engine, send } = start();
  for (let sent = 0; sent <= 10_000; sent++) void send('large');
  const [descriptor] = engine.decideTogether(engine.service('large/shop'), [requestOf()]);
  expect([send('large'), descriptor, send('small')].map(({ outcome }) => outcome)).toEqual([
    'overloaded',
    'overloaded',
    'allowed',
  ]);
});
