import {
  connectRedis,
  parseRedisUrl,
  primariesOf,
  warnOfEviction,
  watchTopology,
  whenReady,
  type RedisClient,
} from '@weir/redis';
import { messageOf, type Logger } from '@weir/runtime';
import { Cluster, Command, ReplyError, type Redis } from 'ioredis';
import type { Writable } from 'node:stream';
import { HASH_TAGS, KEY_PREFIX } from './keys';
import { script, trafficScript } from './script';
import { StoreError, type StoreErrorKind, type Store } from './store';

const SLOTS = HASH_TAGS.map((tag) => new Command('get', [tag]).getSlot());

/** How long the first calls wait for a connection that is being made. */
const FIRST_CONNECTION_TIMEOUT_MS = 2000;

interface WithScripts {
  traffic(keyCount: number, keys: string[], line: string, roundMs: number): Promise<[number, string]>;
  countBuffer(keyCount: number, keys: string[], batch: Buffer): Promise<Buffer>;
}

export class RedisStore implements Store {
  readonly keyPrefixes: string[];
  private readonly client: RedisClient;
  private connecting: Promise<unknown> | undefined;

  constructor(url: string, log: Logger) {
    const client = (this.client = connectRedis(url, { name: 'counters', log }));
    client.defineCommand('count', { lua: script });
    client.defineCommand('traffic', { lua: trafficScript });
    warnOfEviction(client, log);
    watchTopology(client, url, log);
    const hasSlots = ['cluster', 'sharded'].includes(parseRedisUrl(url).topology);
    this.keyPrefixes = hasSlots ? HASH_TAGS.map((tag) => `${KEY_PREFIX}{${tag}}`) : [KEY_PREFIX];
    this.connecting = Promise.race([
      whenReady(client, FIRST_CONNECTION_TIMEOUT_MS),
      new Promise((failed) => client.once('error', failed)),
    ]).then(() => (this.connecting = undefined));
  }

  shardOf(partition: number): string | undefined {
    return this.client instanceof Cluster ? this.client.slots[SLOTS[partition]!]?.[0] : undefined;
  }

  async run(partition: number, keys: string[], batch: Buffer): Promise<Buffer> {
    if (this.connecting) await this.connecting;
    const server = this.serverOf(partition);
    if (!server) throw new StoreError('not-run', 'it is not connected');
    if (this.keyPrefixes.length > 1) joinWrites((server as Redis).stream);
    try {
      return await (this.client as unknown as WithScripts).countBuffer(keys.length, keys, batch);
    } catch (error) {
      throw new StoreError(kindOf(error), messageOf(error));
    }
  }

  async exchangeTraffic(keys: string[], line: string, roundMs: number): Promise<[number, string]> {
    if (this.connecting) await this.connecting;
    return (this.client as unknown as WithScripts).traffic(keys.length, keys, line, roundMs);
  }

  onConnectionChange(listener: () => void): void {
    void this.connecting?.then(listener);
    this.client.on('close', listener);
    this.client.on('node error', listener);
  }

  close(): void {
    this.client.disconnect();
  }

  /** The connection for a partition, if it is ready. ioredis's own errors don't tell an unsent command from a lost reply. */
  private serverOf(partition: number): RedisClient | undefined {
    if (this.client.status !== 'ready') return undefined;
    const shard = this.shardOf(partition);
    if (shard === undefined) return this.client;
    return primariesOf(this.client).find(
      ({ status, options }) => status === 'ready' && `${options.host}:${options.port}` === shard,
    );
  }
}

/** A shard has many partitions. Their calls of one turn go in one write, which spares both sides most of their system calls. */
function joinWrites(socket: Writable): void {
  if (socket.writableCorked) return;
  socket.cork();
  setImmediate(() => socket.uncork());
}

function kindOf(error: unknown): StoreErrorKind {
  const message = messageOf(error);
  if (/\b(TRYAGAIN|ASK|MOVED)\b/.test(message)) return 'slot-moving';
  // An error from inside a script names `user_script`. Any other reply means that Redis never started it.
  return error instanceof ReplyError && !message.includes('user_script') ? 'not-run' : 'reply-lost';
}
