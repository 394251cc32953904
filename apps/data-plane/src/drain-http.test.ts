import { once } from 'node:events';
import { connect, type AddressInfo } from 'node:net';
import { HttpServer } from '@weir/http';
import { drainHttp } from './drain-http';

const timers = () => process.getActiveResourcesInfo().filter((kind) => kind === 'Timeout').length;

test('a drain that has ended leaves no timer to keep the process alive', async () => {
  const http = new HttpServer({ onRequest() {}, onError() {} });
  await once(http.server.listen(0, '127.0.0.1'), 'listening');
  const client = connect((http.server.address() as AddressInfo).port, '127.0.0.1').resume();
  await once(http.server, 'connection');
  const before = timers();
  await drainHttp(http, AbortSignal.abort());
  expect(timers()).toBeLessThanOrEqual(before);
  await once(client, 'close');
});
