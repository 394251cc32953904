import { callEnvoyService, withHits } from './test/envoy-client';
import { startNode, stopNodes } from './test/node';

afterEach(stopNodes);

const chat = `
service: chat
exempt: [192.0.2.1]
rules:
  - { name: words, by: apiKey, limit: 1000/day, unit: tokens, overrides: [{ callers: [vip], limit: unlimited }] }
  - { name: pictures, match: { path: /images }, by: apiKey, limit: 10/day, unit: images }
  - { name: calls, match: { path: /images }, by: apiKey, limit: 10/day }
`;
const caller = { service: 'chat', apiKey: 'k' };
const noticesOf = ({ engine }) => engine.notices().map(({ kind, count }) => [kind, count]);

it.each(['charge', 'check'])(
  'a %s lists the units that no matching rule counts, and spends the others',
  async (way) => {
    const node = await startNode(chat);
    const { json } = await node[way]({ ...caller, costs: { token: 5, tokens: 7, images: 1, requests: 1 } });
    expect(json).toMatchObject({
      allowed: true,
      unmatched: ['token', 'images', 'requests'],
      limits: [{ remaining: 993 }],
    });
    expect(noticesOf(node)).toEqual([['unmatched-unit', 1]]);
  },
);

it("a charge's `cost` is in requests", async () => {
  const node = await startNode(chat);
  expect((await node.charge({ ...caller, cost: 3 })).json.unmatched).toEqual(['requests']);
});

it('nothing is unmatched where a rule counts the unit, has no limit for the caller, or is not asked', async () => {
  const node = await startNode(chat);
  node.block('user:mallory');
  const answers = [
    await node.charge({ ...caller, path: '/images', cost: 1, costs: { tokens: 0, images: -1 } }),
    await node.charge({ ...caller, apiKey: 'vip', costs: { tokens: 5 } }),
    await node.charge({ ...caller, ip: '192.0.2.1', costs: { tokens: 5 } }),
    await node.check({ ...caller, user: 'mallory', costs: { tokens: 5 } }),
    await node.check({ ...caller, cost: 3 }),
  ];
  expect(answers.map(({ status, json }) => [status, json.unmatched])).toEqual(
    Array(5).fill([200, undefined]),
  );
  expect(noticesOf(node)).toEqual([]);
});

it("Envoy's weir_unit is a notice where no matching rule counts it", async () => {
  const node = await startNode(chat);
  const charge = (weir_unit) =>
    callEnvoyService(node, withHits('chat', { fields: { api_key: 'k', weir_unit }, hits: 5 }));
  await charge('tokens');
  expect(noticesOf(node)).toEqual([]);
  expect((await charge('token')).overallCode).toBe('OK');
  expect(noticesOf(node)).toEqual([['unmatched-unit', 1]]);
});
