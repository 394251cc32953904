import { messageOf, UserError, type Logger } from '@weir/runtime';
import { Cluster, ReplyError, type Redis } from 'ioredis';
import { setTimeout as sleep } from 'node:timers/promises';
import { connectOne, connectionOptions, type RedisClient } from './connect';
import { describeRedisUrl, parseRedisUrl, type RedisAddress } from './url';

const CHECK_TIMEOUT_MS = 1000;

/** Never written. Their slots are spread over the whole range, so that on a cluster some belong to another node. */
const PROBE_KEYS = [...'abcdefgh'].map((tag) => `weir:{${tag}}:topology`);

/**
 * For the start of a process: throws a `UserError` that names the URL to use, if the server is not of the kind that
 * the URL says. A server that doesn't answer passes, since Weir starts without Redis too.
 */
export async function checkTopology(url: string, setting: string): Promise<void> {
  const address = parseRedisUrl(url);
  if (address.topology === 'sentinel') return;
  const redis = connectOne(address, connectionOptions(address, 'topology'));
  const problem = await Promise.race([
    new Promise((resolve) => redis.once('ready', resolve)).then(() => findMismatch(redis, url)),
    new Promise<undefined>((resolve) => redis.on('error', () => resolve(undefined))),
    sleep(CHECK_TIMEOUT_MS, undefined, { ref: false }),
  ]);
  redis.disconnect();
  if (problem) throw new UserError(`${setting} ${problem}`);
}

/** Logs the same problem as an error, for a server that was away at the start or has changed since. */
export function watchTopology(client: RedisClient, url: string, log: Logger): void {
  if (client instanceof Cluster) return;
  client.on('ready', () => {
    void findMismatch(client, url).then(
      (problem) => problem && log.error(`No count is shared: the URL of Redis ${problem}`),
    );
  });
}

/** Continues a setting's name. Never rejects. */
async function findMismatch(redis: Redis, url: string): Promise<string | undefined> {
  const address = parseRedisUrl(url);
  const [twoSlots, slots, ...singleKeys] = await Promise.all([
    refusalOf(redis.eval('return 1', 2, ...PROBE_KEYS.slice(0, 2))),
    refusalOf(redis.cluster('SLOTS')),
    ...PROBE_KEYS.map((key) => refusalOf(redis.exists(key))),
  ]).catch((): string[] => []);
  const isSharded = /CROSSSLOT|same slot/i.test(twoSlots ?? '');
  // Any other error, as from a server that is loading, tells nothing of its kind.
  if (!isSharded && twoSlots !== '') return undefined;
  const redirects = singleKeys.some((refusal) => refusal.startsWith('MOVED'));
  const showsSlots = slots === '';

  const use = (kind: string): string => `Use ${exampleUrl(address, kind, url)}`;
  if (redirects && !showsSlots)
    return `names a Redis Cluster that refuses CLUSTER SLOTS. ${use('+cluster')} with a user that may run it.`;
  if (address.topology === 'cluster') {
    if (showsSlots) return undefined;
    return isSharded
      ? `names a sharded Redis that hides CLUSTER. ${use('+sharded')}`
      : `names a Redis that is no cluster. ${use('')}`;
  }
  if (!isSharded || (address.topology === 'sharded' && !redirects)) return undefined;
  return showsSlots
    ? `names a node of a Redis Cluster. ${use('+cluster')}`
    : `names a sharded Redis behind one endpoint. ${use('+sharded')}`;
}

/** The server's error, or '' if the command ran. Rejects if there was no reply. */
async function refusalOf(command: Promise<unknown>): Promise<string> {
  try {
    await command;
    return '';
  } catch (error) {
    if (error instanceof ReplyError) return messageOf(error);
    throw error;
  }
}

function exampleUrl({ tls, password }: RedisAddress, kind: string, url: string): string {
  const [endpoint] = describeRedisUrl(url).split(',');
  return `redis${tls ? 's' : ''}${kind}://${password ? '…@' : ''}${endpoint}`;
}
