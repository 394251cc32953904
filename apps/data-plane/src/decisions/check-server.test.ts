import { once } from 'node:events';
import { connect } from 'node:net';
import { waitFor } from '@weir/testing';
import { gatedLimiter, send, startNode, statusesOf, stopNodes } from './test/node';

afterEach(stopNodes);

const quota = '{ service: shop, rules: [{ name: any, by: all, limit: 100/hour }] }';

it('serves health and metrics, and says what else there is', async () => {
  const { port } = await startNode(quota);
  expect(await statusesOf(['/healthz', '/readyz?x', '/', '/v1/check'], (path) => send(port, path))).toEqual([
    200, 200, 404, 405,
  ]);
  expect(await send(port, '/metrics')).toMatchObject({
    text: 'weir_up 1\n',
    headers: { 'content-type': expect.stringContaining('version=0.0.4') },
  });
});

it('is alive but neither ready nor sure of any service before its first config', async () => {
  const { port } = await startNode('');
  const statuses = await statusesOf(['/healthz', '/readyz', '/v1/auth/shop'], (path) => send(port, path));
  expect(statuses).toEqual([200, 503, 503]);
});

it('answers 500 and carries on when a route fails', async () => {
  const health = { ready: () => true, metrics: () => Promise.reject(new Error('no worker answered')) };
  const { port, logged } = await startNode(quota, { health });
  expect(await statusesOf(['/metrics', '/healthz'], (path) => send(port, path))).toEqual([500, 200]);
  expect(logged).toEqual(['A check failed']);
});

it('sheds checks past its bound, stays healthy, and recovers', async () => {
  const gate = gatedLimiter();
  const { port, check } = await startNode(quota, { limiter: gate.limiter, maxWaiting: 2 });
  const held = [check({ service: 'shop' }), send(port, '/v1/auth/shop')];
  await waitFor('both to wait', () => gate.timeouts.length === 2);
  expect((await check({ service: 'shop' })).status).toBe(503);
  expect(await statusesOf(['/v1/auth/shop', '/healthz'], (path) => send(port, path))).toEqual([503, 200]);
  gate.open();
  expect(await statusesOf([...held, undefined], (answer) => answer ?? check({ service: 'shop' }))).toEqual([
    200, 200, 200,
  ]);
});

it('frees the place of a client that leaves in the middle of its body', async () => {
  const { port, check, logged } = await startNode(quota, { maxWaiting: 1 });
  const socket = connect(port, '127.0.0.1');
  socket.write(
    'POST /v1/check HTTP/1.1\r\nHost: localhost\r\nContent-Length: 50\r\nExpect: 100-continue\r\n\r\n{',
  );
  await once(socket, 'data');
  expect((await check({ service: 'shop' })).status).toBe(503);
  socket.destroy();
  await waitFor('the place to be free', async () => (await check({ service: 'shop' })).status === 200);
  expect(logged).toEqual([]);
});

it('answers what it has accepted before it has drained', async () => {
  const gate = gatedLimiter();
  const { port, check, http } = await startNode(quota, { limiter: gate.limiter });
  const held = [check({ service: 'shop' }, { 'transfer-encoding': 'chunked' }), send(port, '/v1/auth/shop')];
  await waitFor('both to wait', () => gate.timeouts.length === 2);
  const drained = http.drain(new AbortController().signal);
  await expect(send(port, '/healthz')).rejects.toThrow('ECONNREFUSED');
  gate.open();
  expect(await statusesOf(held, (answer) => answer)).toEqual([200, 200]);
  await drained;
});
