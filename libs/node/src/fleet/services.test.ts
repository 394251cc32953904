import { fleetKeys } from '@weir/contracts';
import { waitFor } from '@weir/testing';
import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { channels, entry, startRig } from './test/rig';

const OTHER_INSTALLATION = '22222222-2222-4222-8222-222222222222';

let rig;
beforeEach(async () => (rig = await startRig()));
afterEach(() => rig.close());

test('is ready only once there is a config, even an empty one', async () => {
  const node = await rig.join();
  expect(node.ready()).toBe(false);
  await rig.writeServices([]);
  await waitFor('readiness', () => node.ready());
  expect(node.versions()).toEqual({});
});

test('does not start on a copy that is still being written', async () => {
  await rig.writeServices([entry('shop', 1)]);
  await rig.redis.hdel(fleetKeys.head, 'stamp');
  expect((await rig.join()).ready()).toBe(false);
});

test('compiles only what changed, and swaps several changes in at once', async () => {
  await rig.writeServices([entry('shop', 1), entry('mail', 1), entry('maps', 1)]);
  const node = await rig.join();
  const untouched = node.engine.service('maps').config;
  const configure = jest.spyOn(node.engine, 'configure');
  await rig.writeServices([entry('shop', 2), entry('mail', 2)]);
  await node.runs({ shop: 2, mail: 2, maps: 1 });
  expect(node.engine.service('maps').config).toBe(untouched);
  expect(configure).toHaveBeenCalledTimes(1);
});

test('finds a change whose message was lost', async () => {
  await rig.writeServices([entry('shop', 1)]);
  const node = await rig.join();
  await rig.pulled();
  await rig.writeServices([entry('shop', 2)], { silently: true });
  await node.runs({ shop: 2 });
});

test('repeated and junk messages change nothing', async () => {
  await rig.writeServices([entry('shop', 1)]);
  const node = await rig.join();
  const configure = jest.spyOn(node.engine, 'configure');
  for (const junk of [
    '',
    'null',
    '{',
    '[]',
    '{"data":{"format":9,"kind":"services"}}',
    '{"data":{"format":1,"kind":"__proto__"}}',
  ]) {
    await rig.redis.publish(channels.notices, junk);
  }
  await rig.pulled();
  expect(configure).not.toHaveBeenCalled();
  expect(node.logLines).toEqual([]);
});

test('never goes back, but takes a lower version number at a later revision', async () => {
  await rig.writeServices([entry('shop', 5, 50)]);
  const node = await rig.join();
  await rig.writeServices([entry('shop', 4, 40), entry('mail', 1)]);
  await node.runs({ shop: 5, mail: 1 });
  await rig.writeServices([entry('shop', 2, 60)]);
  await node.runs({ shop: 2, mail: 1 });
});

test('a service leaves by retirement alone, and an older copy does not bring it back', async () => {
  await rig.writeServices([entry('shop', 1), entry('mail', 1)]);
  const node = await rig.join();
  await rig.redis.flushall();
  await rig.pulled();
  await rig.writeServices([entry('maps', 1)]);
  await node.runs({ shop: 1, mail: 1, maps: 1 });

  await rig.writeServices([entry('shop', null, 2)]);
  await node.runs({ mail: 1, maps: 1 });
  await rig.writeServices([entry('shop', 1), entry('maps', 2)]);
  await node.runs({ mail: 1, maps: 2 });
});

test("a version that can't be read leaves the last good one running, through a restart too", async () => {
  await rig.writeServices([entry('shop', 1)]);
  const node = await rig.join();
  await rig.writeServices([
    entry('shop', 2, 2, { document: { service: 'shop', novelty: 1 } }),
    entry('mail', 1),
  ]);
  await node.runs({ shop: 1, mail: 1 });
  expect(node.stats()).toMatchObject({ behind: true, unreadableServices: 1 });
  expect(node.logLines).toEqual([expect.stringContaining("can't be read")]);
  await node.close();

  const restarted = await rig.join();
  expect(restarted.versions()).toEqual({ shop: 1, mail: 1 });
  await rig.writeServices([entry('shop', 3)]);
  await restarted.runs({ shop: 3, mail: 1 });
  expect(restarted.stats()).toMatchObject({ behind: false, unreadableServices: 0 });
});

test('reports a copy in an unknown format, and keeps its config', async () => {
  await rig.writeServices([entry('shop', 1)]);
  const node = await rig.join();
  await rig.writeServices([entry('shop', 2)], { format: 2 });
  await waitFor('the report', () => node.stats().behind);
  expect(node.versions()).toEqual({ shop: 1 });
  expect(node.logLines[0]).toContain('this release of Weir does not know');
});

test('holds on to none of the versions that it has left behind', async () => {
  setFlagsFromString('--expose-gc');
  const collectGarbage = runInNewContext('gc');
  const node = await rig.join();
  const policies = [];
  for (let version = 1; version <= 20; version++) {
    await rig.writeServices([entry('shop', version)]);
    await node.runs({ shop: version });
    policies.push(new WeakRef(node.engine.service('shop').config.policy));
  }
  await new Promise(setImmediate);
  collectGarbage();
  expect(policies.filter((policy) => policy.deref())).toEqual([policies.at(-1)]);
});

describe("another installation's copy", () => {
  test.each([
    ['keeps the services that it does not name', {}, { shop: 1, mail: 7 }],
    ['replaces them all after a takeover', { tookOver: 'the first' }, { shop: 1 }],
  ])('%s', async (_, head, versions) => {
    await rig.writeServices([entry('shop', 7), entry('mail', 7)]);
    const node = await rig.join();
    await rig.redis.flushall();
    await rig.writeServices([entry('shop', 1)], { installation: OTHER_INSTALLATION, ...head });
    await node.runs(versions);
  });

  test('replaces all that a node found on its disk', async () => {
    await rig.writeServices([entry('shop', 7), entry('mail', 7)]);
    await (await rig.join()).close();
    await rig.redis.flushall();
    await rig.writeServices([entry('shop', 1)], { installation: OTHER_INSTALLATION });
    expect((await rig.join()).versions()).toEqual({ shop: 1 });
  });
});

describe('the last good config', () => {
  test.each([
    ['down', () => rig.server.kill()],
    ['frozen', () => rig.server.freeze()],
    ['empty', () => rig.redis.flushall()],
    ['behind it', () => rig.writeServices([entry('shop', 1)])],
  ])('is used when Redis is %s at the start', async (_, harm) => {
    await rig.writeServices([entry('shop', 2)]);
    await (await rig.join()).close();
    await harm();
    const node = await rig.join();
    expect(node.ready()).toBe(true);
    expect(node.versions()).toEqual({ shop: 2 });
  });

  test('stays whole when several nodes write it', async () => {
    await rig.writeServices([]);
    const nodes = await Promise.all(['a', 'b', 'c'].map((nodeId) => rig.join({ nodeId })));
    for (let version = 1; version <= 30; version++) await rig.writeServices([entry('shop', version)]);
    for (const node of nodes) await node.runs({ shop: 30 });
    await Promise.all(nodes.map((node) => node.close()));
    expect(nodes.map((node) => node.stats().diskFailures)).toEqual([0, 0, 0]);
    expect(readdirSync(join(rig.directory, 'last-good')).join()).not.toContain('partial');
    await rig.redis.flushall();
    expect((await rig.join()).versions()).toEqual({ shop: 30 });
  });

  test.each(['{"format":1,"inst', '{"format":2}'])(
    'is reported and replaced when it reads %s',
    async (text) => {
      mkdirSync(join(rig.directory, 'last-good'));
      writeFileSync(join(rig.directory, 'last-good/services.jsonl'), text);
      await rig.writeServices([entry('shop', 1)]);
      const node = await rig.join();
      expect(node.logLines).toEqual([expect.stringContaining("on disk can't be read")]);
      await node.close();
      await rig.redis.flushall();
      expect((await rig.join()).versions()).toEqual({ shop: 1 });
    },
  );

  test("is no obstacle where it can't be written", async () => {
    writeFileSync(join(rig.directory, 'last-good'), 'a file in the way');
    await rig.writeServices([entry('shop', 1)]);
    const node = await rig.join();
    await waitFor('the complaint', () => node.logLines.join().includes("can't be saved"));
    await rig.writeServices([entry('shop', 2)]);
    await node.runs({ shop: 2 });
  });
});
