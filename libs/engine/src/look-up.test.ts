import { fingerprint } from '@weir/policy';
import { startEngine, stating } from './test/harness';

const key = `apiKey:${fingerprint('k1')}`;
const rule = (name, by, more = {}) => ({ name, by, limit: '5/hour', ...more });

async function lookUp({ engine, service }, caller, seen?) {
  return (await engine.lookUp(service(), caller, seen)).map((limit) => [
    limit.active.rule.rule.name,
    limit.relation,
    limit.remaining,
    limit.canOverride,
  ]);
}

test("a key's limits are told apart as its own, its account's and shared ones", async () => {
  const rules = [
    rule('key', 'apiKey'),
    rule('org', 'account'),
    rule('total', 'all'),
    rule('net', 'ip'),
    rule('pair', ['apiKey', 'attribute:shop']),
  ];
  const started = startEngine({ rules });
  started.engine.customers.putRecord('default', { caller: key, account: 'acme' });
  const { limits } = started.send(stating({ apiKey: 'k1', ip: '203.0.113.9', attributes: { shop: 'a' } }));
  const seen = limits.map(({ active, caller }) => ({ owner: 'shop', rule: active.rule.rule.name, caller }));
  expect(await lookUp(started, key, seen)).toEqual([
    ['key', 'own', 4, true],
    ['org', 'account', 4, true],
    ['total', 'shared', 4, false],
    ['net', 'shared', 4, true],
    ['pair', 'own', 4, true],
  ]);

  await started.engine.reset(started.service(), [seen[4]]);
  expect((await lookUp(started, key, seen)).map(([, , remaining]) => remaining)).toEqual([4, 4, 4, 4, 5]);
});

test.each([
  ['account', key],
  ['apiKey', 'ip:203.0.113.9'],
])('under by: %s no override can name %s, which stands in', async (by, caller) => {
  expect(await lookUp(startEngine({ rules: [rule('one', by)] }), caller)).toEqual([['one', 'own', 5, false]]);
});

test("a shared count has the limit of the caller's plan, as its requests have", async () => {
  const started = startEngine({
    rules: [rule('net', 'ip', { overrides: [{ plans: ['pro'], limit: '50/hour' }] })],
  });
  started.engine.customers.putRecord('default', { caller: key, plan: 'pro' });
  started.send(stating({ apiKey: 'k1', ip: '203.0.113.9' }));
  const seen = [{ owner: 'shop', rule: 'net', caller: 'ip:203.0.113.9' }];
  expect(await lookUp(started, key, seen)).toEqual([['net', 'shared', 49, true]]);
});

test('a range has no counts, nor has a name that a rule counted in an earlier version', async () => {
  const started = startEngine({ rules: [rule('one', 'ip')] });
  expect(await lookUp(started, 'ip:203.0.113.0/24')).toEqual([]);
  expect(await lookUp(started, 'ip:2001:db8::/64')).toHaveLength(1);
  expect(await lookUp(started, key, [{ owner: 'shop', rule: 'one', caller: key }])).toEqual([]);
});
