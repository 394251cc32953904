import { fingerprint } from '@weir/policy';
import { CLIENT, configOf, requestOf, startEngine, stating } from '../test/harness';

const HOUR = 3_600_000;
const withKey = (key, rest = {}) => ({ headers: { 'x-api-key': key }, ...rest });
const keyName = (key) => `apiKey:${fingerprint(key)}`;

function start(fields = {}, service = {}) {
  const overrides = [{ plans: ['pro'], limit: '5/day' }];
  const rules = [{ name: 'limited', by: 'apiKey', limit: '2/day', overrides, ...fields }];
  const started = startEngine({ upstream: undefined, rules, ...service });
  const { customers } = started.engine;
  return {
    ...started,
    customers,
    record: (caller, record) => customers.putRecord('default', { caller, ...record }),
    block: (caller) => customers.putBlock('default', { caller, untilMs: started.clock.ms + HOUR }),
  };
}

describe('records', () => {
  it('change the plan, and keep what was used', () => {
    const { allowance, record } = start();
    expect(allowance(withKey('k1'))).toBe(2);
    record(keyName('k1'), { plan: 'pro' });
    expect(allowance(withKey('k1'))).toBe(3);
  });

  it("give the account's plan to a caller without its own, in any letter case", () => {
    const { allowance, record } = start();
    record('account:acme', { plan: 'Pro' });
    record(keyName('k1'), { account: 'acme' });
    record(keyName('k2'), { account: 'acme', plan: 'free' });
    expect([allowance(withKey('k1')), allowance(withKey('k2'))]).toEqual([5, 2]);
  });

  it('end when they expire or are deleted, and hold in one tenant', () => {
    const { allowance, record, customers, clock } = start();
    record(keyName('k1'), { plan: 'pro', untilMs: clock.ms });
    record(keyName('k2'), { plan: 'pro' });
    customers.deleteRecord('default', keyName('k2'));
    customers.putRecord('other', { caller: keyName('k3'), plan: 'pro' });
    expect(['k1', 'k2', 'k3'].map((key) => allowance(withKey(key)))).toEqual([2, 2, 2]);
  });

  it("give all of an account's keys and users one count", () => {
    const { allowance, record, callers } = start({ by: 'account' });
    for (const caller of [keyName('k1'), keyName('k2'), 'user:alice']) record(caller, { account: 'acme' });
    expect([withKey('k1'), withKey('k2'), stating({ user: 'alice' })].map(allowance)).toEqual([2, 0, 0]);
    expect([withKey('k3'), stating({ user: 'bob' }), {}].flatMap(callers)).toEqual([
      keyName('k3'),
      'user:bob',
      `ip:${CLIENT}`,
    ]);
  });

  it('are swapped whole', () => {
    const { allowance, record, customers } = start();
    record(keyName('k1'), { plan: 'pro' });
    const next = customers.blank();
    for (const key of ['k2', 'k3']) next.putRecord('default', { caller: keyName(key), plan: 'pro' });
    expect(allowance(withKey('k2'))).toBe(2);
    customers.replaceWith(next);
    expect([allowance(withKey('k1')), allowance(withKey('k3'))]).toEqual([2, 5]);
  });
});

describe('blocks', () => {
  it.each([
    ['ip:198.51.100.0/24', {}],
    ['ip:2001:db8::1', { peer: '2001:db8::2' }],
    [keyName('k1'), withKey('k1')],
    [keyName('k1'), withKey(['k2', 'k1'])],
    ['user:alice', stating({ user: 'alice' })],
    ['account:acme', withKey('k1')],
  ])('on %s come before rules and exemptions, and lift by themselves', (caller, request) => {
    const { outcomes, block, record, clock, service } = start(
      { match: { path: '/other' } },
      { exempt: [CLIENT] },
    );
    record(keyName('k1'), { account: 'acme' });
    block(caller);
    expect(outcomes(request, withKey('k9', { peer: '192.0.2.1' }))).toEqual(['blocked', 'allowed']);
    clock.ms += HOUR;
    expect(outcomes(request)).toEqual(['allowed']);
    expect(service().stats.blocked).toBe(1);
  });

  it('that overlap are lifted one by one, and use up nothing', () => {
    const { outcomes, allowance, block, customers } = start();
    const callers = [`ip:${CLIENT}`, `ip:${CLIENT}/32`, 'ip:198.51.0.0/16', keyName('k1')];
    callers.forEach(block);
    for (const caller of callers) {
      expect(outcomes(withKey('k1'))).toEqual(['blocked']);
      customers.deleteBlock('default', caller);
    }
    expect(allowance(withKey('k1'))).toBe(2);
  });
});

it('a shared quota gives one count to the services of its tenant that it names', () => {
  const { engine, allowance } = startEngine([]);
  const rules = [{ name: 'shared', by: 'ip', limit: '3/day' }];
  const services = ['a', 'b', 'c'].map((service) => configOf({ service, rules: [] }));
  const foreign = configOf({ service: 'a', rules: [] }, 'other');
  engine.configure([...services, foreign, configOf({ service: 'quota', appliesTo: ['a', 'b'], rules })]);
  expect(['a', 'b', 'c', 'other/a'].map((service) => allowance({ service }))).toEqual([3, 0, 100, 100]);
  engine.configure([...services, foreign, configOf({ service: 'quota', appliesTo: 'all', rules })]);
  expect(['c', 'other/a'].map((service) => allowance({ service }))).toEqual([0, 100]);
  expect(engine.service('c').rules).toMatchObject([{ owner: 'quota', stats: { allowed: 3 } }]);
});

describe('metered cost', () => {
  function startMetered() {
    const rules = [
      { name: 'requests', by: 'ip', limit: '10/day' },
      { name: 'tokens', by: 'ip', limit: '2400/day', unit: 'tokens', costHeader: 'X-Tokens' },
    ];
    const { engine, open, send, service, clock } = startEngine({ rules });
    const charge = (stated, id?) => engine.charge(service(), requestOf({ stated }), id);
    const left = () => send({ stated: { cost: 0 } }).limits.map(({ remaining }) => remaining);
    return { open, send, charge, left, clock };
  }

  it('is paid ahead, charged afterwards once, and refunded', async () => {
    const { send, charge, left } = startMetered();
    send();
    send({ stated: { costs: { tokens: 400 } } });
    expect(left()).toEqual([8, 2000]);
    for (const id of ['a', 'a', 'b']) await charge({ costs: { tokens: 100 } }, id);
    expect(left()).toEqual([8, 1800]);
    await charge({ cost: -1, costs: { tokens: -300 } });
    expect(left()).toEqual([9, 2100]);
  });

  it('runs into debt, which refuses until it is refilled', () => {
    const { open, send, clock } = startMetered();
    open().reportCosts((name) => ({ 'x-tokens': '2499' })[name]);
    expect(send()).toMatchObject({ outcome: 'refused', retryAfterMs: HOUR });
    clock.ms += HOUR;
    expect(send().outcome).toBe('allowed');
  });

  it.each([
    [' 7 ', 7],
    ['6.2', 7],
    ['7, 7', 7],
    ['many', 0],
    ['1e999', 0],
    [undefined, 0],
  ])('reported as %j is %i', (reported, cost) => {
    const { open, left } = startMetered();
    open().reportCosts(() => reported);
    expect(left()).toEqual([9, 2400 - cost]);
  });
});

describe('one caller', () => {
  const leftOf = async ({ engine, service }, caller) =>
    (await engine.lookUp(service(), caller)).map((status) => [
      status.caller,
      status.active.rate.amount,
      status.remaining,
    ]);

  it('is looked up by its key or its name without spending, and reset alone', async () => {
    const started = start();
    started.record(keyName('k1'), { plan: 'pro' });
    started.outcomes(withKey('k1'), withKey('k2'));
    for (const caller of ['apiKey:k1', keyName('k1')])
      expect(await leftOf(started, caller)).toEqual([[keyName('k1'), 5, 4]]);
    await started.engine.reset(started.service(), [
      { owner: 'shop', rule: started.service().rules[0].rule.name, caller: keyName('k1') },
    ]);
    expect([started.allowance(withKey('k1')), started.allowance(withKey('k2'))]).toEqual([5, 1]);
    expect([await leftOf(started, 'user:alice'), await leftOf(started, 'nonsense')]).toEqual([[], []]);
  });

  it.each(['ip', 'all', 'user', 'account', 'header:x-org', ['apiKey', 'header:x-org']])(
    'by %s is found under the name that a decision gave',
    async (by) => {
      const started = start({ by });
      const [caller] = started.callers({
        peer: '2001:db8::1',
        headers: { 'x-api-key': 'k1', 'x-org': 'a=b' },
      });
      expect(await leftOf(started, caller)).toEqual([[caller, 2, 1]]);
    },
  );

  it("shows its account's count", async () => {
    const started = start({ by: 'account' });
    started.record(keyName('k1'), { account: 'acme' });
    started.send(withKey('k1'));
    expect(await leftOf(started, 'apiKey:k1')).toEqual([['account:acme', 2, 1]]);
  });
});
