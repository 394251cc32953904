import {
  fleetChannels,
  fleetKeys,
  fleetMessageSchema,
  HEARTBEAT_INTERVAL_MS,
  transportPacket,
  WORKER_LIFETIME_MS,
  type FleetChannels,
  type FleetMessage,
  type Heartbeat,
} from '@weir/contracts';
import {
  connectRedis,
  missingChannelRight,
  parseRedisUrl,
  subscribeRedis,
  whenReady,
  type RedisClient,
  type Subscription,
} from '@weir/redis';
import { BackgroundTask } from '@weir/runtime';
import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { describeWorker, type WorkerState } from './describe-worker';
import { readJson } from './read-json';
import { WorkerCount, type WorkerCountOptions } from './worker-count';

export interface LinkOptions extends WorkerCountOptions {
  redisUrl: string;
}

interface LinkCallbacks {
  state(): WorkerState;
  /** That part of Redis's copy may have changed: a message said so, or one may have been lost. */
  onChange?(kind: 'services' | 'customers'): void;
}

const CONNECT_TIMEOUT_MS = 1500;
const GOODBYE_TIMEOUT_MS = 500;
const PENDING_WORK_TIMEOUT_MS = 3000;
/** Bounds the heartbeats that a burst of publishes or roll calls can cause. */
const MIN_HEARTBEAT_GAP_MS = 50;

const withTimeout = (waitMs: number, work: unknown): Promise<unknown> =>
  Promise.race([work, sleep(waitMs, undefined, { ref: false })]);

const packetSchema = z.object({ data: fleetMessageSchema });

/** A worker's connection to its fleet: it receives messages, sends heartbeats and counts the other workers. */
export class FleetLink {
  readonly redis: RedisClient;
  readonly workerCount: WorkerCount;
  private readonly channels: FleetChannels;
  private readonly heartbeats: BackgroundTask;
  private subscription: Subscription | undefined;
  private timer: NodeJS.Timeout | undefined;
  private readonly missingRights = new Map<'publish' | 'subscribe', string>();
  private announcedTag: string | undefined;

  constructor(
    private readonly options: LinkOptions,
    private readonly callbacks: LinkCallbacks,
  ) {
    this.redis = connectRedis(options.redisUrl, { name: 'fleet', log: options.log });
    this.channels = fleetChannels(parseRedisUrl(options.redisUrl).database);
    this.workerCount = new WorkerCount(options, this.redis);
    this.heartbeats = new BackgroundTask("A heartbeat can't be sent", options.log, async () => {
      await this.send(describeWorker(options, callbacks.state()));
      await sleep(MIN_HEARTBEAT_GAP_MS, undefined, { ref: false });
    });
  }

  get connected(): boolean {
    return this.redis.status === 'ready';
  }

  /** Resolves once Redis is connected, or soon if it isn't. */
  async start(): Promise<void> {
    const { redisUrl, log } = this.options;
    await this.workerCount.load();
    const connected = whenReady(this.redis, CONNECT_TIMEOUT_MS);
    this.subscription = subscribeRedis(redisUrl, {
      name: 'fleet-messages',
      log,
      channels: [this.channels.notices],
      // The subscription may be quicker than the other connection, which polls once it is ready.
      onMessage: (_, text) => this.connected && this.onMessage(text),
      onSubscribed: () => {
        this.missingRights.delete('subscribe');
        if (this.connected) this.poll();
      },
      onFailure: (error) => this.noteRefusal('subscribe', this.channels.notices, error),
    });
    this.redis.on('ready', () => this.poll());
    this.timer = setInterval(() => {
      this.poll();
      void this.workerCount.refresh();
    }, HEARTBEAT_INTERVAL_MS).unref();
    if (await connected) await this.workerCount.refresh();
  }

  sendHeartbeat(): void {
    void this.heartbeats.run();
  }

  /** Gives `pendingWork` a moment to end while Redis is still connected. */
  async close(pendingWork?: Promise<unknown>): Promise<void> {
    void this.heartbeats.stop();
    clearInterval(this.timer);
    this.subscription?.close();
    const goodbyes = Promise.allSettled([
      this.send({ ...describeWorker(this.options, this.callbacks.state()), goodbye: true }),
      this.workerCount.leave(),
    ]);
    await Promise.all([
      withTimeout(GOODBYE_TIMEOUT_MS, goodbyes),
      withTimeout(PENDING_WORK_TIMEOUT_MS, Promise.all([pendingWork, this.workerCount.stop()])),
    ]);
    this.redis.disconnect();
  }

  private poll(): void {
    this.callbacks.onChange?.('services');
    this.callbacks.onChange?.('customers');
    this.sendHeartbeat();
  }

  private onMessage(text: string): void {
    let message: FleetMessage;
    try {
      message = readJson(packetSchema, text).data;
    } catch {
      return this.options.log.debug('Ignored a message that is not from a control plane');
    }
    if (message.kind !== 'roll-call') return this.callbacks.onChange?.(message.kind);
    this.announcedTag = undefined;
    this.sendHeartbeat();
  }

  // The connection logs its own failures, and the next heartbeat makes up for a lost one.
  private async send(heartbeat: Heartbeat): Promise<void> {
    // A worker that lacks a right may miss a roll call, so it lists its services every time.
    if (heartbeat.servicesTag === this.announcedTag) delete heartbeat.services;
    this.announcedTag = this.missingRights.size === 0 ? heartbeat.servicesTag : undefined;
    const { heartbeats } = this.channels;
    await this.redis.publish(heartbeats, transportPacket(heartbeats, heartbeat)).then(
      () => this.missingRights.delete('publish'),
      (error) => this.noteRefusal('publish', heartbeats, error),
    );
    if (this.missingRights.size === 0) return;
    const text = [...this.missingRights.values()].sort().join('. ');
    await this.redis.set(fleetKeys.missingRights, text, 'PX', WORKER_LIFETIME_MS).catch(() => {});
  }

  private noteRefusal(command: 'publish' | 'subscribe', channel: string, error: unknown): void {
    const missing = missingChannelRight(this.options.redisUrl, command, channel, error);
    if (!missing || this.missingRights.has(command)) return;
    this.missingRights.set(command, missing);
    this.options.log.warn(missing);
  }
}

/** For a node that takes its config from files, but shares its counts. */
export async function startHeartbeats(options: LinkOptions): Promise<{ close(): Promise<void> }> {
  const link = new FleetLink(options, {
    state: () => ({
      source: 'files',
      customersRevision: 0,
      services: options.engine
        .services()
        .map(({ id, config }) => ({ id, version: config.version, revision: 0 })),
    }),
  });
  await link.start();
  return { close: () => link.close() };
}
