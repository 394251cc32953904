import { createLocalNode } from './local-node';
import { entry, record, workerParts } from './test/rig';

test('enforces each change by the time that its call returns', async () => {
  const { options, versions, limitOf } = workerParts();
  const node = createLocalNode(options);
  expect(node.ready()).toBe(false);
  node.applyServices([]);
  expect(node.ready()).toBe(true);

  node.applyServices([entry('shop', 1), entry('mail', 1)]);
  node.applyServices([entry('mail', null, 2)]);
  expect(versions()).toEqual({ shop: 1 });

  node.applyCustomers({ revision: 1, entries: [record('alice')] });
  expect(await limitOf('alice')).toBe(500);
  await node.replaceCustomers([{ revision: 2, entries: [record('bob')] }]);
  expect([await limitOf('alice'), await limitOf('bob')]).toEqual([100, 500]);
  expect(node.heartbeat()).toMatchObject({
    customersRevision: 2,
    services: [{ version: 1 }, { version: null }],
  });
});
