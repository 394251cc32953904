import { readFileSync } from 'node:fs';
import { messageOf, UserError } from '@weir/runtime';
import { z } from 'zod';

export interface Endpoint {
  host: string;
  port: number;
}

export interface RedisAddress {
  /** `sharded`: one endpoint in front of several shards, which hides them but keeps a script's keys to one slot. */
  topology: 'single' | 'cluster' | 'sharded' | 'sentinel';
  /** The server, some nodes of the cluster, or the sentinels. */
  endpoints: [Endpoint, ...Endpoint[]];
  username?: string;
  password?: string;
  database: number;
  tls?: { ca?: string };
  sentinel?: { name: string; username?: string; password?: string };
}

// The WHATWG parser takes no list of hosts. The last `@` ends the credentials, so a password may hold any sign.
const urlShape =
  /^redis(s)?(?:\+(cluster|sharded|sentinel))?:\/\/(?:(.*)@)?([^/?]*)(?:\/([^?]*))?(?:\?(.*))?$/is;
const endpointShape = /^(?:\[([\da-f:.]+)\]|([\w.-]+))(?::(\d+))?$/i;
const optionNames = ['ca', 'sentinelUsername', 'sentinelPassword'];

/** Errors continue a setting's name ("must …") and quote no part of the URL: any of it might be a password. */
export function parseRedisUrl(url: string): RedisAddress {
  const parts = urlShape.exec(url.trim());
  if (!parts) {
    throw new UserError(
      'must start with redis://, redis+cluster://, redis+sharded:// or redis+sentinel:// (with rediss in place of redis for TLS)',
    );
  }
  const [, secure, kind, credentials = '', hosts = '', path = '', query] = parts;
  const topology = (kind?.toLowerCase() ?? 'single') as RedisAddress['topology'];
  const options = parseOptions(query);
  const segments = path.split('/').filter(Boolean);
  const { username, password } = parseCredentials(credentials);

  const address: RedisAddress = {
    topology,
    endpoints: parseEndpoints(hosts, topology),
    username,
    password,
    database: parseDatabase(segments.slice(topology === 'sentinel' ? 1 : 0), topology),
  };
  if (secure) address.tls = { ca: readAuthority(options.get('ca')) };
  else if (options.has('ca')) throw new UserError('must start with rediss to use the option ca');

  if (topology === 'sentinel') {
    const [name] = segments;
    if (!name)
      throw new UserError("must end with the primary's name, as in redis+sentinel://host:26379/NAME");
    address.sentinel = {
      name: decode(name),
      username: options.get('sentinelUsername') || undefined,
      // Sentinels commonly share the servers' plain password, but not their users.
      password: (options.get('sentinelPassword') ?? (username ? '' : password)) || undefined,
    };
  }
  return address;
}

/** For `readSettings`. The value stays a string, so that it can be handed to a worker. */
export const redisUrlSetting: z.ZodType<string, string> = z.string().superRefine((url, context) => {
  try {
    parseRedisUrl(url);
  } catch (error) {
    context.addIssue({ code: 'custom', message: messageOf(error) });
  }
});

/** The hosts and ports alone, for logs. */
export function describeRedisUrl(url: string): string {
  return parseRedisUrl(url)
    .endpoints.map(({ host, port }) => `${host.includes(':') ? `[${host}]` : host}:${port}`)
    .join(',');
}

function parseOptions(query: string | undefined): URLSearchParams {
  const options = new URLSearchParams(query?.replaceAll('+', '%2B'));
  if ([...options.keys()].some((name) => !optionNames.includes(name))) {
    throw new UserError(`must have no options but ${optionNames.join(', ')}`);
  }
  return options;
}

function parseCredentials(credentials: string): Pick<RedisAddress, 'username' | 'password'> {
  // Without a colon it is a password, as redis-cli reads it.
  const colon = credentials.indexOf(':');
  return {
    username: decode(credentials.slice(0, Math.max(colon, 0))) || undefined,
    password: decode(credentials.slice(colon + 1)) || undefined,
  };
}

function parseEndpoints(hosts: string, topology: RedisAddress['topology']): RedisAddress['endpoints'] {
  const endpoints = hosts.split(',').map((text) => {
    const [, ipv6, name, port = topology === 'sentinel' ? 26_379 : 6379] =
      endpointShape.exec(text.trim()) ?? [];
    const host = ipv6 ?? name;
    if (!host) throw new UserError('must name each server as HOST or HOST:PORT, an IPv6 address in brackets');
    if (Number(port) < 1 || Number(port) > 65_535) throw new UserError('must have ports from 1 to 65535');
    return { host, port: Number(port) };
  });
  if ((topology === 'single' || topology === 'sharded') && endpoints.length > 1) {
    throw new UserError('must start with redis+cluster:// or redis+sentinel:// to name several servers');
  }
  return endpoints as RedisAddress['endpoints'];
}

function parseDatabase(segments: string[], topology: RedisAddress['topology']): number {
  const text = segments.join('/') || '0';
  if (!/^\d{1,9}$/.test(text)) throw new UserError('must give the database as a number, such as /0');
  if ((topology === 'cluster' || topology === 'sharded') && Number(text) !== 0) {
    throw new UserError('must name no database for a cluster, which has only one');
  }
  return Number(text);
}

function readAuthority(path: string | null): string | undefined {
  try {
    return path === null ? undefined : readFileSync(path, 'utf8');
  } catch (error) {
    throw new UserError(
      `must name a readable file in its option ca (${(error as NodeJS.ErrnoException).code})`,
    );
  }
}

function decode(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    throw new UserError('must write a % sign as %25');
  }
}
