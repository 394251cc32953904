import { heartbeatSchema } from '@weir/contracts';
import { waitFor } from '@weir/testing';
import { startHeartbeats } from './fleet-link';
import { channels, entry, startRig, workerParts } from './test/rig';

let rig, listener, heard;
beforeEach(async () => {
  rig = await startRig();
  heard = [];
  listener = rig.redis.duplicate().on('error', () => {});
  listener.on('message', (_, text) => heard.push(heartbeatSchema.parse(JSON.parse(text).data)));
  await listener.subscribe(channels.heartbeats);
});
afterEach(async () => {
  listener.disconnect();
  await rig.close();
});

const workersSeenBy = (node) => node.workerCounts.mock.lastCall?.[0];

test('lists its services when they change and when asked, and says goodbye', async () => {
  await rig.writeServices([entry('shop', 3, 30)]);
  const node = await rig.join({ location: 'eu' });
  const services = [{ id: 'default/shop', version: 3, revision: 30 }];
  const full = await waitFor('the services', () => heard.find((beat) => beat.services?.length));
  expect(full).toMatchObject({
    node: 'node',
    worker: '1',
    location: 'eu',
    source: 'control-plane',
    services,
  });
  await waitFor(
    'a short heartbeat',
    () => heard.at(-1).servicesTag === full.servicesTag && !heard.at(-1).services,
  );

  heard = [];
  await waitFor('the answer to a roll call', async () => {
    await rig.tell('roll-call');
    return heard.some((beat) => beat.services?.length);
  });
  await node.close();
  await waitFor('the goodbye', () => heard.at(-1).goodbye);
});

test('counts the workers in its Redis without a control plane, those run from files too', async () => {
  const first = await rig.join();
  const second = await rig.join({ workerId: '2' });
  const fromFiles = await startHeartbeats({
    ...workerParts().options,
    redisUrl: rig.server.url,
    dataDirectory: rig.directory,
    nodeId: 'other',
  });
  try {
    await waitFor('three workers', () => workersSeenBy(first) === 3 && workersSeenBy(second) === 3);
    await waitFor('its heartbeat', () =>
      heard.some(({ node, source }) => node === 'other' && source === 'files'),
    );
  } finally {
    await fromFiles.close();
  }
  await waitFor('two workers', () => workersSeenBy(first) === 2);
});

test('a worker that starts during an outage takes its share by the count on disk', async () => {
  await rig.join({ workerId: '2', savesToDisk: false });
  const first = await rig.join();
  await waitFor('two workers', () => workersSeenBy(first) === 2);
  await rig.server.kill();
  await first.close();
  expect(workersSeenBy(await rig.join())).toBe(2);
});
