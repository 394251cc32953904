import { fingerprint } from '@weir/policy';
import { startEngine, stating } from './test/harness';

const SPELLINGS = ['Token k2', 'token k2', 'TOKEN k2', 'Token  k2', 'tOKEN\tk2'];
const COMMON = SPELLINGS.slice(0, 3);
const authorized = (authorization) => ({ headers: { authorization } });
const onHost = (host) => ({ headers: { host } });
const start = (rule, header = 'authorization') =>
  startEngine({
    identity: { apiKey: { header } },
    rules: [{ name: 'limited', by: 'apiKey', limit: '2/hour', ...rule }],
  });
const paid = { overrides: [{ name: 'paid', plans: ['pro'], limit: '7/hour' }] };

describe('credentials in Authorization', () => {
  it.each(['apiKey', 'header:authorization', 'account'])('are one caller by %s in any spelling', (by) => {
    const { allowance } = start({ by });
    expect([...SPELLINGS, 'Token K2'].map((each) => allowance(authorized(each)))).toEqual([2, 0, 0, 0, 0, 2]);
  });

  it('are one caller where a check states them, unless keys come from another header', () => {
    const stated = ({ allowance }) => COMMON.map((apiKey) => allowance(stating({ apiKey })));
    expect(stated(start({}))).toEqual([2, 0, 0]);
    expect(stated(start({}, 'x-api-key'))).toEqual([2, 2, 2]);
  });

  it.each(['Bearer k', 'Token k', 'ApiKey k', 'Api-Key k', 'OAuth k', 'rawKey'])(
    'keep the name of %s',
    (key) => {
      expect(start({}).callers(authorized(key))).toEqual([`apiKey:${fingerprint(key)}`]);
    },
  );

  it.each(SPELLINGS)('match a record, an override and a block that were made with %p', (made) => {
    const caller = `apiKey:${fingerprint(made)}`;
    const recorded = start(paid);
    recorded.engine.customers.putRecord('default', { caller, plan: 'pro' });
    const overrides = [{ name: 'big', callers: [fingerprint(made)], limit: '7/hour' }];
    for (const { allowance } of [
      recorded,
      start({ overrides }),
      start({ overrides, by: 'header:authorization' }),
    ]) {
      expect([made, ...SPELLINGS].map((each) => allowance(authorized(each)))).toEqual([7, 0, 0, 0, 0, 0]);
    }
    recorded.engine.customers.putBlock('default', { caller, untilMs: Infinity });
    expect(recorded.outcomes(authorized(made))).toEqual(['blocked']);
  });

  it.each(COMMON)('get past no block or condition that was made with %p', (made) => {
    const { engine, outcomes } = start({});
    engine.customers.putBlock('default', { caller: `apiKey:${fingerprint(made)}`, untilMs: Infinity });
    expect(new Set(outcomes(...SPELLINGS.map(authorized)))).toEqual(new Set(['blocked']));
    const { allowance } = start({ match: { headers: { authorization: made } } });
    expect(SPELLINGS.map((each) => allowance(authorized(each)))).toEqual([2, 0, 0, 0, 0]);
  });

  it.each(COMMON)(
    'are counted under the name of a record made with %p, and looked up in any spelling',
    async (made) => {
      const { engine, service, callers } = start(paid);
      engine.customers.putRecord('default', { caller: `apiKey:${made}`, plan: 'pro' });
      expect(callers(authorized('tOKEN  k2'))).toEqual([`apiKey:${fingerprint(made)}`]);
      for (const typed of SPELLINGS) {
        expect(await engine.lookUp(service(), `apiKey:${typed}`)).toMatchObject([{ remaining: 6 }]);
      }
    },
  );
});

describe('a host', () => {
  const HOSTS = [
    'api.example.com',
    'API.Example.com',
    'api.example.com.',
    'api.example.com:443',
    'api.example.com:81',
  ];

  it('is one caller in any spelling', async () => {
    const { engine, service, allowance } = start({ by: 'header:host' });
    expect([...HOSTS, 'example.com'].map((host) => allowance(onHost(host)))).toEqual([2, 0, 0, 0, 0, 2]);
    expect(await engine.lookUp(service(), 'header:host=API.example.com:80')).toMatchObject([
      { remaining: 0 },
    ]);
  });

  it.each([...HOSTS.slice(0, 4), fingerprint(HOSTS[0])])(
    'matches an override or condition of %s in any spelling',
    (made) => {
      for (const host of HOSTS) {
        const overrides = [{ name: 'big', callers: [made], limit: '7/hour' }];
        expect(start({ by: 'header:host', overrides }).allowance(onHost(host))).toBe(7);
        expect(start({ match: { headers: { host: made } } }).allowance(onHost(host))).toBe(2);
      }
    },
  );

  it('matches an override with an unusual port only on that port', () => {
    const rule = {
      by: 'header:host',
      overrides: [{ name: 'big', callers: ['Shop.test:81'], limit: '7/hour' }],
    };
    expect(['shop.test.:81', 'shop.test'].map((host) => start(rule).allowance(onHost(host)))).toEqual([7, 2]);
  });
});
