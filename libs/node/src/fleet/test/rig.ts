import { fleetChannels, fleetKeys, transportPacket } from '@weir/contracts';
import { createEngine } from '@weir/engine';
import { createMemoryLimiter } from '@weir/limiter';
import { scratchDirectory, startRedis, waitFor } from '@weir/testing';
import { Redis } from 'ioredis';
import { randomUUID } from 'node:crypto';
import { pino } from 'pino';
import { joinFleet } from '../join-fleet';

const INSTALLATION = '11111111-1111-4111-8111-111111111111';
export const channels = fleetChannels(0);

export const entry = (service, version, revision = version, more = {}) => ({
  tenant: 'default',
  service,
  version,
  revision,
  document: version && {
    service,
    rules: [
      { name: 'all', by: 'user', limit: '100/hour', overrides: [{ plans: ['pro'], limit: '500/hour' }] },
    ],
  },
  ...more,
});
export const record = (user, plan = 'pro') => ({
  kind: 'record',
  tenant: 'default',
  caller: `user:${user}`,
  plan,
});

export function workerParts() {
  const limiter = createMemoryLimiter();
  const engine = createEngine({ limiter, location: 'default', trustedProxies: [] });
  const logLines: string[] = [];
  const log = pino({ level: 'warn' }, { write: (line) => void logLines.push(line) });
  return {
    options: { limiter, engine, log, location: 'default', nodeId: 'node', workerId: '1' },
    engine,
    logLines,
    workerCounts: jest.spyOn(limiter, 'setWorkerCount'),
    versions: () =>
      Object.fromEntries(engine.services().map(({ config }) => [config.policy.service, config.version])),
    /** The user's limit in the service `shop`, or `blocked`. */
    async limitOf(user, ip = '192.0.2.1') {
      const request = { method: 'GET', target: '/', peer: ip, peerIsGateway: true, header: () => undefined };
      const { outcome, limits } = await engine.decide(engine.service('shop'), {
        ...request,
        stated: { user, ip, cost: 0 },
      });
      return outcome === 'blocked' ? outcome : limits[0].limit.spec.amount;
    },
  };
}

/** A real Redis that the test writes as a control plane would, and workers that follow it. */
export async function startRig() {
  const server = await startRedis();
  const redis = new Redis(server.url, { retryStrategy: () => 20, maxRetriesPerRequest: null }).on(
    'error',
    () => {},
  );
  const directory = scratchDirectory();
  const members = [];
  const headOf = (installation = INSTALLATION) => ({ format: 1, installation });
  const tell = (kind) =>
    redis.publish(channels.notices, transportPacket(channels.notices, { format: 1, kind }));

  return {
    server,
    redis,
    tell,
    directory: directory.path,

    async writeServices(entries, { silently = false, ...head } = {}) {
      const write = redis.multi();
      if (!(await redis.exists(fleetKeys.customersHead))) {
        write.hset(fleetKeys.customersHead, { ...headOf(), epoch: 'e', revision: 0, snapshot: 'empty' });
      }
      for (const { service, ...rest } of entries) {
        write.hset(fleetKeys.services, `default/${service}`, JSON.stringify({ service, ...rest }));
        write.hset(fleetKeys.revisions, `default/${service}`, rest.revision);
      }
      await write.hset(fleetKeys.head, { ...headOf(), stamp: randomUUID(), ...head }).exec();
      if (!silently) await tell('services');
    },

    async writeSnapshot(revision, pages, { streamRevision = revision } = {}) {
      const snapshot = randomUUID();
      await redis.rpush(fleetKeys.customerSnapshot(snapshot), ...pages.map((page) => JSON.stringify(page)));
      const head = {
        epoch: 'e',
        revision: streamRevision,
        snapshot,
        snapshotRevision: revision,
        snapshotPages: pages.length,
      };
      await redis.hset(fleetKeys.customersHead, { ...headOf(), ...head });
      await tell('customers');
    },

    async writeChanges(previous, revision, entries, { silently = false } = {}) {
      await redis.xadd(
        fleetKeys.customerChanges,
        `${revision}-0`,
        'changes',
        JSON.stringify({ previous, revision, entries }),
      );
      await redis.hset(fleetKeys.customersHead, { revision });
      if (!silently) await tell('customers');
    },

    /** How often Redis has run a command. */
    calls: async (command) =>
      Number(new RegExp(`cmdstat_${command}:calls=(\\d+)`).exec(await redis.info('commandstats'))?.[1] ?? 0),

    /** Waits until a worker has read both heads afresh and gone on to read them again. */
    async pulled() {
      const before = await this.calls('hgetall');
      await waitFor('further pulls', async () => {
        await Promise.all([tell('services'), tell('customers')]);
        return (await this.calls('hgetall')) > before + 12;
      });
    },

    async join(options = {}) {
      const parts = workerParts();
      const defaults = { redisUrl: server.url, dataDirectory: directory.path, savesToDisk: true };
      const member = await joinFleet({ ...parts.options, ...defaults, ...options });
      members.push(member);
      return {
        ...parts,
        ...member,
        runs: (versions) =>
          waitFor(JSON.stringify(versions), () => (expect(parts.versions()).toEqual(versions), true)),
        gives: (user, limit) =>
          waitFor(`${limit} for ${user}`, async () => (await parts.limitOf(user)) === limit),
      };
    },

    async close() {
      for (const member of members) await member.close();
      redis.disconnect();
      await server.stop();
      directory.remove();
    },
  };
}
