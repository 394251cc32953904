import { isRecord } from '@weir/policy';
import { isIP } from 'node:net';
import type { PastRequest } from '../simulation/past-request';
import { parseLogTime } from './log-time';
import { parseRequestLine, parseTextLine } from './text-line';

/** What nginx, Caddy, Traefik, Envoy and others call each fact, the best first, as `plainName` spells it. */
const NAMES = {
  time: 'msec ts startutc starttime timeiso8601 time timestamp timelocal datetime date',
  method: 'requestmethod method httpmethod verb',
  path: 'requesturi uri requestpath path url requesturl',
  query: 'args querystring query',
  requestLine: 'request requestline',
  ip: 'clientip remoteaddr remoteip clienthost ip remoteaddress downstreamremoteaddress clientaddr client remotehost remote',
  user: 'userid user remoteuser clientusername username',
  apiKey: 'apikey',
  host: 'host httphost requesthost authority vhost',
  /** A container's runtime wraps each line of its server. */
  wrapped: 'log message',
};
const HEADER_NESTS = ['headers', 'requestheaders'];
const NESTS = ['request', 'req', 'httprequest', 'http', ...HEADER_NESTS];
const DEEPEST_NEST = 2;
const MAX_REMEMBERED_NAMES = 1000;

type Fact = keyof typeof NAMES | `header:${string}`;
type Meanings = { facts: [fact: Fact, priority: number][]; isNest: boolean; holdsHeaders: boolean };
type Findings = Map<Fact, [value: string | number, priority: number]>;

function plainName(name: string): string {
  return name.toLowerCase().replace(/[^a-z0-9]/g, '');
}

/** Reads lines of JSON, whatever a server calls their fields. */
export class JsonLines {
  private readonly meanings = new Map<string, Meanings>();

  constructor(private readonly wantedHeaders: readonly string[]) {}

  parse(line: string): PastRequest | undefined {
    const found: Findings = new Map();
    try {
      this.collect(JSON.parse(line) as Record<string, unknown>, found, 0, false);
    } catch {
      return undefined;
    }
    const text = (fact: Fact): string | undefined => found.get(fact)?.[0].toString();
    const asked = parseRequestLine(text('requestLine') ?? '');
    const path = asked?.path ?? text('path');
    const atMs = parseLogTime(found.get('time')?.[0]);
    if (atMs === undefined || path === undefined)
      return parseTextLine(text('wrapped')?.trim() ?? '', this.wantedHeaders);
    const query = text('query');
    const headers = this.wantedHeaders.flatMap((name) => {
      const value = text(`header:${name}`);
      return value === undefined ? [] : [[name, value] as [string, string]];
    });
    const [ip, host] = [text('ip'), text('host')];
    // Collectors that parse the common format keep Apache's name for the client, which is `host`.
    const hostIsClient = ip === undefined && !found.has('header:x-forwarded-for') && isIP(host ?? '') > 0;
    return {
      atMs,
      method: asked?.method ?? text('method'),
      path: query && !path.includes('?') ? `${path}?${query.replace(/^\?/, '')}` : path,
      ip: hostIsClient ? host : ip,
      user: text('user'),
      host: hostIsClient ? undefined : host,
      headers: headers.length > 0 ? headers : undefined,
      apiKey: text('apiKey'),
    };
  }

  private collect(
    fields: Record<string, unknown>,
    found: Findings,
    depth: number,
    areHeaders: boolean,
  ): void {
    for (const name in fields) {
      const { facts, isNest, holdsHeaders } = this.meaningsOf(name);
      const given = fields[name];
      if (isNest && depth < DEEPEST_NEST && isRecord(given))
        this.collect(given, found, depth + 1, holdsHeaders);
      // Caddy gives a header's lines as a list, and hides credentials.
      const value: unknown = Array.isArray(given) ? given[0] : given;
      if (typeof value !== 'number' && (typeof value !== 'string' || /^(-|REDACTED)?$/.test(value))) continue;
      for (const [fact, priority] of facts) {
        // A client may call its headers anything, `Client-Ip` or `User` too.
        if (areHeaders && fact !== 'host' && !fact.startsWith('header:')) continue;
        if (priority < (found.get(fact)?.[1] ?? Infinity)) found.set(fact, [value, priority]);
      }
    }
  }

  private meaningsOf(name: string): Meanings {
    const known = this.meanings.get(name);
    if (known) return known;
    const plain = plainName(name);
    const spellings: [Fact, string[]][] = [
      ...Object.entries(NAMES).map(([fact, names]): [Fact, string[]] => [fact as Fact, names.split(' ')]),
      ...this.wantedHeaders.map((header): [Fact, string[]] => [
        `header:${header}`,
        ['http', 'request', ''].map((prefix) => prefix + plainName(header)),
      ]),
    ];
    const meanings: Meanings = {
      facts: spellings.flatMap(([fact, names]) =>
        names.includes(plain) ? [[fact, names.indexOf(plain)]] : [],
      ),
      isNest: NESTS.includes(plain),
      holdsHeaders: HEADER_NESTS.includes(plain),
    };
    if (this.meanings.size < MAX_REMEMBERED_NAMES) this.meanings.set(name, meanings);
    return meanings;
  }
}
