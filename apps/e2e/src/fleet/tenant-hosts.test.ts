import { waitFor } from '@weir/testing';
import { readFileSync } from 'node:fs';
import { get } from 'node:http';
import { join } from 'node:path';
import { Lab } from '../harness';
import { untilSettled } from './test/fleet';

const lab = new Lab();
afterEach(() => lab.close());

const rules = [{ name: 'all', by: 'ip', limit: '1000/s' }];
const spellings = ['pay.example.com', 'PAY.Example.com', 'pay.example.com:8443', 'pay.example.com.'];

/** The upstream's name, or Weir's own status. */
const answerTo = (node, host, path = '/') =>
  new Promise((resolve, reject) =>
    get(node.proxyUrl, { path, headers: { host }, agent: false }, async (response) => {
      const body = (await response.toArray()).join('');
      resolve(response.statusCode === 200 ? body : response.statusCode);
    }).on('error', reject),
  );

async function expectPayHost(node, expected) {
  const answers = await Promise.all([
    ...spellings.map((host) => answerTo(node, host)),
    answerTo(node, 'other.example.com', 'http://pay.example.com/'),
  ]);
  expect(new Set(answers)).toEqual(new Set([expected]));
  expect(await answerTo(node, 'other.example.com')).toBe('default');
}

/** `settled` resolves once the node has every change. */
async function expectHostsToStayApart({ api }, node, settled) {
  const upstreamNamed = async (name) => (await lab.upstream((_, response) => response.end(name))).url;
  const after = async (change, expected) => {
    await change;
    await settled();
    await expectPayHost(node, expected);
  };
  const setHosts = (tenant, hosts) => api.must('PUT', `/tenants/${tenant}/hosts`, { hosts });

  await after(api.publish({ service: 'site', upstream: await upstreamNamed('default'), rules }), 'default');
  await after(api.must('POST', '/tenants', { name: 'payments', hosts: ['Pay.example.com'] }), 404);

  const pay = { service: 'pay', hosts: ['pay.example.com'], upstream: await upstreamNamed('pay'), rules };
  await after(api.publish({ ...pay, pathPrefix: '/v1' }, 'payments'), 404);
  expect(await answerTo(node, 'pay.example.com', '/v1/cards')).toBe('pay');
  await after(api.publish(pay, 'payments'), 'pay');
  await after(api.must('DELETE', '/tenants/payments/services/pay'), 404);

  await after(setHosts('payments', []), 'default');
  await after(setHosts('default', ['pay.example.com']), 'default');
  await setHosts('default', []);
  await after(setHosts('payments', ['pay.example.com']), 404);
}

test("a tenant's host never leads to the default tenant's upstream, even on a node that starts from disk", async () => {
  const [redis, postgres] = await Promise.all([lab.redis(), lab.postgres()]);
  const [plane, node] = await Promise.all([
    lab.controlPlane({ REDIS_URL: redis.url, DATABASE_URL: await postgres.createDatabase() }),
    lab.dataPlane({ REDIS_URL: redis.url }),
  ]);
  await expectHostsToStayApart(plane, node, () => untilSettled(plane, 1));

  const saved = join(node.settings.WEIR_DATA_DIR, 'last-good/services.jsonl');
  await waitFor('the hosts on disk', () => /"payments".*"hosts":\["pay/.test(readFileSync(saved, 'utf8')));
  await Promise.all([node.process.stop(), plane.process.stop()]);
  await redis.kill();
  await expectPayHost(await lab.dataPlane(node.settings), 404);
});

test('under weir up, a change of hosts holds by the time that its call returns', async () => {
  const weir = await lab.up();
  await expectHostsToStayApart(weir, weir, () => {});
});
