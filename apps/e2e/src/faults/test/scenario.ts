import { setTimeout as sleep } from 'node:timers/promises';
import {
  admitted,
  excess,
  LEASE_MS,
  malformed,
  misdelivered,
  tally,
  touches,
  within,
  type Span,
} from './checks';
import { chance, long, pace, report } from './pace';
import { VersionPublisher } from './publisher';
import { BUCKET, LEDGER, RULES, type Testbed } from './testbed';
import { addedMs, latencyOf, type SentRequest, type LoadGenerator } from './traffic';

const now = () => performance.now();
const DAY_MS = 86_400_000;

interface Outage {
  strike(): unknown;
  /** Resolves once Redis could serve again. */
  mend(): unknown;
  /** Redis stays away for this long after every node has noticed. Left out where it comes back by itself. */
  forMs?: number;
  /** It keeps its connections open, so the first requests wait for the store timeout. */
  silent?: boolean;
  /** It comes back without its counts. */
  emptied?: boolean;
}

/** Runs `faults` under traffic and publishes, then checks everything that those faults don't excuse. */
export async function runScenario(
  testbed: Testbed,
  faults: (scenario: Scenario) => Promise<unknown>,
): Promise<void> {
  const traffic = testbed.traffic();
  const controlTraffic = testbed.controlTraffic();
  const publisher = new VersionPublisher(testbed);
  const scenario = new Scenario(testbed, traffic);
  let exchanges: SentRequest[], control: SentRequest[];
  try {
    await traffic.runFor(pace.calmMs * (1 + chance('start') / 2));
    await faults(scenario);
    await traffic.runFor(pace.calmMs);
  } finally {
    [exchanges, control] = await Promise.all([
      traffic.stop(),
      controlTraffic?.stop() ?? [],
      publisher.stop(),
    ]);
  }
  await scenario.verify(exchanges, control);
  if (!scenario.excusesPublishes) expect(publisher.failures).toEqual([]);
  await publisher.expectNothingLost();
  if (long) scenario.verifySpeed(exchanges, control);
}

/** Notes when each fault struck, since a fault excuses only the requests that it met. */
class Scenario {
  excusesPublishes = false;
  /** For a fault that holds requests for as long as it lasts. */
  excusesWaiting = false;
  /** For the long form's table. */
  readonly figures: Record<string, number> = {};
  private readonly kills: Span[] = [];
  /** The moments at which Redis went away. */
  private readonly strikes: Span[] = [];
  /** From a strike until every node counts in Redis again. */
  private readonly outages: (Span & { mendedAt: number; silent?: boolean })[] = [];
  /** When Redis was certainly away, and every node knew. */
  private readonly blackouts: Span[] = [];
  private emptiedAt = 0;

  constructor(
    private readonly testbed: Testbed,
    private readonly traffic: LoadGenerator,
  ) {}

  /** For ending a process that has requests in flight. */
  async kill(act: () => unknown): Promise<void> {
    this.kills.push(await moment(act));
  }

  async outage({ strike, mend, forMs, silent, emptied }: Outage): Promise<void> {
    const struck = await moment(strike);
    this.strikes.push(struck);
    if (emptied) this.emptiedAt = struck.from;
    if (forMs) {
      await this.testbed.untilStoreIs('away');
      await sleep(LEASE_MS);
      const from = now();
      await this.traffic.runFor(forMs * (1 + chance('length') / 4));
      this.blackouts.push({ from, to: now() });
    }
    await mend();
    const mendedAt = now();
    // A failover can be over before a node has given up on the old server.
    await this.traffic.runFor(200);
    await this.testbed.untilStoreIs('there');
    this.outages.push({ from: struck.from, to: now(), mendedAt, silent });
  }

  async verify(exchanges: SentRequest[], control: SentRequest[]): Promise<void> {
    const of = (name: string) => exchanges.filter(({ flow }) => flow === name);
    const failed = exchanges.filter((exchange) => !this.isProper(exchange));
    const resumedMs = this.outages.map(({ to, mendedAt }) => {
      const denied = of('deny').filter(({ status, sentAt }) => status === 503 && sentAt < to);
      return Math.max(0, ...denied.map(({ endedAt }) => endedAt - mendedAt));
    });
    if (resumedMs.length > 0) this.figures['counting resumed'] = Math.max(...resumedMs);
    report(exchanges.map(latencyOf), control.map(latencyOf), failed.length, this.figures);

    expect(tally(failed.filter((exchange) => !touches(exchange, this.kills)))).toEqual({});
    expect(malformed(exchanges)[0]).toBeUndefined();
    expect(tally(misdelivered(exchanges, this.testbed.arrivals))).toEqual({});
    this.verifyLimits(of);
    for (const ledger of ['quiet', 'busy']) await this.verifyLedger(ledger, of(ledger));
  }

  verifySpeed(exchanges: SentRequest[], control: SentRequest[]): void {
    if (this.excusesWaiting) return;
    expect(tally(control.filter(({ status }) => status !== 200))).toEqual({});
    // Only the store timeout tells a frozen Redis from a slow one.
    const waits = this.outages
      .filter(({ silent }) => silent)
      .map(({ from }) => ({ from, to: from + pace.storeTimeoutMs }));
    const others = (all: SentRequest[]) => all.filter((exchange) => !touches(exchange, waits));
    expect(addedMs(others(exchanges), others(control), 0.99)).toBeLessThan(50);
    expect(addedMs(exchanges, control, 1)).toBeLessThan(2 * pace.storeTimeoutMs);
    for (const ms of Object.values(this.figures)) expect(ms).toBeLessThan(5000);
  }

  private isProper(exchange: SentRequest): boolean {
    const { flow, status } = exchange;
    if (status === 503) return flow === 'deny' && touches(exchange, this.outages);
    return status === 200 || (status === 429 && flow !== 'quiet' && flow !== 'busy');
  }

  private verifyLimits(of: (flow: string) => SentRequest[]): void {
    const { outages, blackouts } = this;
    const statuses = (flow: string, span: Span) =>
      new Set(within(of(flow), span).map(({ status }) => status));
    const calm = [
      { from: 0, to: outages[0]?.from ?? Infinity },
      { from: outages.at(-1)?.to ?? 0, to: Infinity },
    ];
    for (const flow of ['local', 'allow', 'deny']) {
      for (const span of calm)
        expect({ flow, over: excess(within(of(flow), span), BUCKET) }).toEqual({ flow, over: 0 });
    }
    if (outages.length === 0) return;

    expect(of('deny').map(({ status }) => status)).toContain(503);
    for (const flow of ['local', 'deny']) expect(excess(of(flow), BUCKET)).toBeLessThanOrEqual(BUCKET.burst);
    for (const span of blackouts) {
      expect(statuses('local', span)).toEqual(new Set([200, 429]));
      expect(statuses('allow', span)).toEqual(new Set([200]));
      expect(statuses('deny', span)).toEqual(new Set([503]));
    }
  }

  /** Each admitted request was charged once, but for those that a fault caught on their way and for lost leases. */
  private async verifyLedger(ledger: string, exchanges: SentRequest[]): Promise<void> {
    const moments = [...this.kills, ...this.strikes];
    const caught = exchanges.filter((exchange) => touches(exchange, moments)).length;
    // A lease follows demand, and is at most twice what its 100 ms are expected to need.
    const leases = ledger === 'busy' ? (moments.length * 2 * RULES.busy.perSecond * LEASE_MS) / 1000 : 0;
    const passed = admitted(exchanges).filter(({ sentAt }) => sentAt > this.emptiedAt).length;
    // Leases that are out count as used.
    await sleep(pace.calmMs / 2);
    const charged = await this.testbed.charged(ledger, this.traffic.caller);
    const refilled = Math.ceil(((now() - exchanges[0].sentAt) * LEDGER.amount) / (LEDGER.days * DAY_MS));
    expect(charged).toBeGreaterThanOrEqual(passed - caught - refilled);
    expect(charged).toBeLessThanOrEqual(passed + caught + leases + 1);
  }
}

/** How long `act` took, and a little more for its victim's peers to notice. */
async function moment(act: () => unknown): Promise<Span> {
  const from = now();
  await act();
  return { from, to: now() + LEASE_MS };
}
