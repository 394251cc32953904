import { createLocalNode } from './local-node';
import { entry, record, workerParts } from './test/rig';

test('enforces each change by the time that its call returns', async () => {
  const { options, versions, limitOf } = workerParts();
  const node = createLocalNode(options);
  expect(node.ready()).toBe(false);
  await node.applyServices([entry('shop', 1)]);
  expect([versions(), node.ready()]).toEqual([{}, false]);
  await node.replaceCustomers([]);
  expect(node.ready()).toBe(true);

  await node.applyServices([entry('shop', 1), entry('mail', 1)]);
  await node.applyServices([entry('mail', null, 2)]);
  expect(versions()).toEqual({ shop: 1 });

  await node.applyCustomers({ revision: 1, entries: [record('alice')] });
  expect(await limitOf('alice')).toBe(500);
  await node.replaceCustomers([{ revision: 2, entries: [record('bob')] }]);
  expect([await limitOf('alice'), await limitOf('bob')]).toEqual([100, 500]);
  expect(await node.heartbeat()).toMatchObject({
    customersRevision: 2,
    services: [{ version: 1 }, { version: null }],
  });
});
