import { waitFor } from '@weir/testing';
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { Agent } from 'undici';
import { percentile } from './pace';

export interface Flow {
  name: string;
  url: string;
  perSecond: number;
}

/** One request, as its client saw it. Times are `performance.now()`. */
export interface SentRequest {
  id: string;
  flow: string;
  method: 'GET' | 'POST';
  dueAt: number;
  sentAt: number;
  endedAt: number;
  /** Or why there was no answer. */
  status: number | string;
  headers: Record<string, unknown>;
}

const CONNECTIONS = 256;
const TIMEOUT_MS = 20_000;

/** One caller's GETs and POSTs at fixed rates, which don't slow down when the answers do. */
export class LoadGenerator {
  readonly caller = randomUUID();
  private readonly agent = new Agent({ connections: CONNECTIONS, headersTimeout: TIMEOUT_MS });
  private readonly exchanges: Promise<SentRequest>[] = [];
  private readonly timer: NodeJS.Timeout;
  private readonly inFlight: Record<string, number> = {};

  /** Past `maxInFlight` of a flow, requests that fall due are left out, so that a slow machine isn't buried. */
  constructor(
    private readonly flows: readonly Flow[],
    maxInFlight = Infinity,
  ) {
    const startedAt = performance.now();
    const sent = flows.map(() => 0);
    this.timer = setInterval(() => {
      for (const [index, flow] of flows.entries()) {
        const nextDueAt = () => startedAt + (sent[index] * 1000) / flow.perSecond;
        for (; nextDueAt() <= performance.now(); sent[index]++) {
          if (this.inFlight[flow.name] >= maxInFlight) continue;
          // Two of each in turn, so that a balancer's own turns don't send all POSTs one way.
          this.exchanges.push(this.send(flow, sent[index] % 4 < 2 ? 'GET' : 'POST', nextDueAt()));
        }
      }
    }, 1);
  }

  /** Takes `ms` at least, and on a slow machine until each flow has had answers to half of that time's requests. */
  async runFor(ms: number): Promise<void> {
    const first = this.exchanges.length;
    await sleep(ms);
    await waitFor('enough answers', async () => {
      const answered = await Promise.all(this.exchanges.slice(first));
      return this.flows.every(
        ({ name, perSecond }) =>
          answered.filter(({ flow }) => flow === name).length >= (perSecond * ms) / 2000,
      );
    });
  }

  /** Waits for the answers still to come. */
  async stop(): Promise<SentRequest[]> {
    clearInterval(this.timer);
    const exchanges = await Promise.all(this.exchanges);
    await this.agent.destroy();
    return exchanges;
  }

  private async send(
    { name, url }: Flow,
    method: SentRequest['method'],
    dueAt: number,
  ): Promise<SentRequest> {
    const id = randomUUID();
    const { origin, pathname: path } = new URL(url);
    const sentAt = performance.now();
    this.inFlight[name] = (this.inFlight[name] ?? 0) + 1;
    const answer = await this.agent
      .request({
        origin,
        path,
        method,
        headers: { 'x-api-key': this.caller, 'x-request-id': id },
        body: method === 'POST' ? '{"item":1}' : null,
      })
      .then(async ({ statusCode, headers, body }) => (await body.text(), { status: statusCode, headers }))
      .catch((error) => ({ status: String(error), headers: {} }));
    this.inFlight[name]--;
    return { id, flow: name, method, dueAt, sentAt, endedAt: performance.now(), ...answer };
  }
}

export const latencyOf = ({ dueAt, endedAt }: SentRequest): number => endedAt - dueAt;

/** How much longer Weir took than the control, at one percentile. */
export const addedMs = (exchanges: SentRequest[], control: SentRequest[], part: number): number =>
  percentile(exchanges.map(latencyOf), part) - percentile(control.map(latencyOf), part);
