import { once } from 'node:events';
import { connect } from 'node:net';
import { connect as connectTls } from 'node:tls';
import type { Lab } from '@weir/e2e';
import { FIRST_CALLER, type Workload } from '../workloads';
import { cpuMicroseconds } from './machine';
import { CALLER, requestText, RESOURCES, type Way } from './requests';
import type { BenchmarkCase, Round } from './rounds';
import { ensure } from './run';
import { Wrk, type Load } from './wrk';

export interface Processes {
  pids: number[];
  redisPids: number[];
}

export interface Contender extends Processes {
  name: string;
  urls: Partial<Record<Way, string>>;
  /** The limit headers that each of its answers must carry. */
  headers: readonly string[];
  /** Fails if it has taken a short cut, such as deciding without Redis. */
  audit?(): Promise<void>;
}

/** The paths of two PEM files. */
export interface CertificateFiles {
  cert: string;
  key: string;
}

export const LIMIT_HEADERS = [
  'RateLimit-Policy',
  'RateLimit',
  'X-RateLimit-Limit',
  'X-RateLimit-Remaining',
  'X-RateLimit-Reset',
];

export const UPSTREAM_BODY = '{"id":42,"name":"example"}';

/** How many kinds of request have their answers checked after a round. */
const MAX_SAMPLES = 4;

/** Adds what the processes spent on a load to its outcome. */
export async function metered<Outcome extends Pick<Load, 'requests' | 'seconds'>>(
  { pids, redisPids }: Processes,
  load: () => Promise<Outcome>,
): Promise<Outcome & Round> {
  const spent = (of: number[]): number => of.reduce((sum, pid) => sum + cpuMicroseconds(pid), 0);
  const [ownBefore, redisBefore] = [spent(pids), spent(redisPids)];
  const outcome = await load();
  return {
    ...outcome,
    perSecond: outcome.requests / outcome.seconds,
    cpuMicroseconds: (spent(pids) - ownBefore) / outcome.requests,
    redisMicroseconds: (spent(redisPids) - redisBefore) / outcome.requests,
  };
}

/** A contender under wrk, whose every round is checked. */
export function underLoad(
  lab: Lab,
  contender: Contender,
  way: Way,
  workload: Workload,
  requests: string[] = [requestText(way, workload)],
): BenchmarkCase<Load & Round> {
  const url = contender.urls[way]!;
  const wrk = new Wrk(lab, url, requests, workload.callers, workload.skewed);
  const samples = [...new Set(requests)].slice(0, MAX_SAMPLES);
  return {
    name: contender.name,
    async run(seconds) {
      const round = await metered(contender, () => wrk.run(seconds));
      checkStatuses(contender, workload, round);
      for (const request of samples) checkAnswer(contender, way, workload, request, await ask(url, request));
      await contender.audit?.();
      return round;
    },
  };
}

export function checkStatuses({ name }: Contender, workload: Workload, load: Load): void {
  const { requests, refused, seconds } = load;
  const counts = `${name} refused ${refused} of ${requests} requests (${workload.title})`;
  if (!workload.floods) return ensure(refused === 0, counts);
  const allowedPerSecond = (workload.callers * workload.amount) / workload.windowSeconds;
  const allowedSeconds = (requests - refused) / allowedPerSecond;
  // A fixed window can let one window more through at each end.
  ensure(allowedSeconds > seconds / 2 && allowedSeconds <= seconds + 2 * workload.windowSeconds, counts);
}

/** The upstream's large bodies are all tildes, of which heads and chunk sizes have none. */
function hasUpstreamBody(request: string, answer: string): boolean {
  const resource = Object.entries(RESOURCES).find(([name]) => request.includes(`/${name} HTTP/`))?.[1];
  return resource ? answer.replace(/[^~]+/g, '').length === resource.bytes : answer.includes(UPSTREAM_BODY);
}

function checkAnswer(
  { name, headers }: Contender,
  way: Way,
  workload: Workload,
  request: string,
  answer: string,
): void {
  const problem = `${name} answered:\n${answer.slice(0, 2000)}`;
  const has = (start: string): boolean => answer.toLowerCase().includes(`\r\n${start.toLowerCase()}`);
  if (answer.startsWith('HTTP/1.1 200'))
    ensure(hasUpstreamBody(request, answer) === (way === 'proxy'), problem);
  else ensure(Boolean(workload.floods) && answer.startsWith('HTTP/1.1 429'), problem);
  for (const header of headers) ensure(has(`${header}: `), problem);
  if (headers.length > 0) ensure(has(`X-RateLimit-Limit: ${workload.amount}\r`), problem);
}

/** The whole answer to one request, sent as the first caller. */
export async function ask(url: string, request: string): Promise<string> {
  const { protocol, hostname, port } = new URL(url);
  const address = { host: hostname, port: Number(port) };
  const socket =
    protocol === 'https:' ? connectTls({ ...address, rejectUnauthorized: false }) : connect(address);
  let answer = '';
  socket.on('data', (bytes: Buffer) => (answer += bytes.toString()));
  socket.write(
    request
      .replace(CALLER, String(FIRST_CALLER))
      .replace(/\r\n(?:Connection: close\r\n)?/, '\r\nConnection: close\r\n'),
  );
  await once(socket, 'close');
  return answer;
}
