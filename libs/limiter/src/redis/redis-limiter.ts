import type { Logger } from '@weir/runtime';
import { reportUnused } from '../algorithms/decide';
import { CounterNamespaces } from '../algorithms/namespaces';
import { ALLOWED, OVERLOADED } from '../algorithms/verdicts';
import { FairShare } from '../common/fair-share';
import { RuleShare } from '../common/rule-share';
import { ThrottledWarning } from '../common/throttled-warning';
import type { Claim, KnownCount, Limit, Limiter, LimiterStats, LimitSpec, Verdict } from '../types';
import { BATCH_SIZE } from './batching/batch-queue';
import type { Clock } from './batching/clock';
import type { Counter } from './leases/counter';
import { CounterTable } from './leases/counter-table';
import { decideFromMemory } from './leases/fast-path';
import { LeaseKeeper } from './leases/lease-keeper';
import { LeasedLimit } from './leases/leased-limit';
import type { Payment } from './leases/payment';
import { PendingClaim } from './leases/pending-claim';
import { PendingRequest, type PendingRequestContext } from './leases/pending-request';
import { Charges } from './outage/charges';
import type { OutageContext } from './outage/circuit-breaker';
import { CircuitBreakers } from './outage/circuit-breakers';
import { Fallback } from './outage/fallback';
import { TrafficShares } from './outage/traffic-shares';
import { SingleWrite } from './outage/write';
import type { Store } from './protocol/store';
import { claimToTryAgain, mayGetSecondTry, tryAgain, TryBudget } from './second-tries';
import type { SlotCounter } from './slots/slot-counter';
import { isSlotClaim, SlotTable } from './slots/slot-table';
import { RedisTickets } from './tickets/redis-tickets';

/** For one tenant: see `FairShare`. */
const MAX_WAITING_CLAIMS = 20_000;
/** For one rule: see `RuleShare`. */
const MAX_BACKLOG_WRITES = 40_000;

/** For a request that can't wait for Redis. Shadow limits never stop one. */
const turnAway = (claims: readonly Claim[]): Verdict =>
  claims.every(({ limit }) => limit.spec.shadow) ? ALLOWED : OVERLOADED;
/** A request's claims are all of one tenant. */
const tenantOf = (claims: readonly Claim[]): string =>
  (claims[0]?.limit as LeasedLimit | undefined)?.tenant ?? '';
/** Capped, so that a request with more claims than the whole bound can still be decided. */
const weightOf = (claims: readonly Claim[]): number => Math.min(claims.length, MAX_WAITING_CLAIMS);

export interface RedisLimiterParts {
  store: Store;
  clock: Clock;
  storeTimeoutMs: number;
  log: Logger;
  /** How many counters the worker remembers. */
  maxCounters?: number;
}

/** One worker's limiter, which shares its counters with the others through Redis. docs/leases.md tells how. */
export class RedisLimiter implements Limiter {
  readonly tickets: RedisTickets;
  private readonly totals = { storeCalls: 0, storeFailures: 0, fallbackDecisions: 0 };
  private readonly namespaces = new CounterNamespaces<Counter>();
  private readonly waitingClaims = new FairShare(MAX_WAITING_CLAIMS);
  private readonly context: PendingRequestContext & OutageContext;
  private readonly breakers: CircuitBreakers;
  private readonly table: CounterTable;
  private readonly tableFull: ThrottledWarning;
  private readonly charges: Charges;
  /** The counters of the request at hand. Reused, so that a decision from memory allocates nothing. */
  private readonly counters: (Counter | undefined)[] = [];
  /** Counts the changes of config, each of which ends all cached refusals. */
  private configEpoch = 0;
  /** Whether any limit has been compiled under which a request may get one. */
  private givesSecondTries = false;

  constructor({ store, clock, storeTimeoutMs, log, maxCounters = 110_000 }: RedisLimiterParts) {
    this.context = {
      store,
      clock,
      timeoutMs: storeTimeoutMs,
      stats: this.totals,
      fallback: new Fallback(),
      shares: new TrafficShares(store, clock, () => this.breakers.allClosed),
      leases: new LeaseKeeper(clock),
      slots: new SlotTable(() => this.breakers.all, clock),
      backlogRoom: new RuleShare(MAX_BACKLOG_WRITES),
      droppedCharges: new ThrottledWarning(log, () => clock.now()),
      onRequestDone: (claims) => this.waitingClaims.remove(tenantOf(claims), weightOf(claims)),
    };
    this.breakers = new CircuitBreakers(this.context, log, () => this.context.slots.onOutage());
    this.tableFull = new ThrottledWarning(log, () => clock.now());
    this.table = new CounterTable(this.breakers.all, maxCounters, this.tableFull);
    this.charges = new Charges(clock, this.context.fallback);
    this.tickets = new RedisTickets({
      context: this.context,
      breakers: this.breakers.all,
      slots: this.context.slots,
      charges: this.charges,
      counterOf: (claim) => this.counterOf(claim, clock.now()),
    });
  }

  /** Whether Redis has answered within the time. Decisions needn't wait for this. */
  ready(timeoutMs: number): Promise<boolean> {
    return this.breakers.ready(timeoutMs);
  }

  limit(spec: LimitSpec): Limit {
    this.givesSecondTries ||= mayGetSecondTry({ limit: { spec } });
    if (spec.kind === 'slots') return this.context.slots.limit(spec);
    return new LeasedLimit(spec, this.namespaces.of(spec));
  }

  take(claims: readonly Claim[], timeoutMs?: number): Verdict | Promise<Verdict> {
    if (!this.givesSecondTries || !claims.some(mayGetSecondTry))
      return this.takeOnce(claims, timeoutMs, false);
    const needsSlots = claims.some(isSlotClaim);
    const verdict = this.takeOnce(claims, timeoutMs, needsSlots);
    if ('outcome' in verdict) return verdict;
    return verdict.then((first) => {
      const { clock } = this.context;
      const claim = claimToTryAgain(claims, first);
      const budget = claim && this.tryBudgetOf(claim);
      if (!budget?.take(clock.now())) return first;
      return tryAgain(claims, () => this.takeOnce(claims, timeoutMs, needsSlots), budget, clock);
    });
  }

  private tryBudgetOf(claim: Claim): TryBudget | undefined {
    if (isSlotClaim(claim)) return this.context.slots.counterOf(claim).tryBudget();
    return ((claim.limit as LeasedLimit).tryBudget ??= new TryBudget());
  }

  private takeOnce(
    claims: readonly Claim[],
    timeoutMs: number | undefined,
    needsSlots: boolean,
  ): Verdict | Promise<Verdict> {
    const { context, counters, configEpoch } = this;
    // Finding thousands of counters takes long, and other tenants wait meanwhile.
    if (claims.length > BATCH_SIZE && !this.waitingClaims.hasRoom(tenantOf(claims), weightOf(claims)))
      return turnAway(claims);
    const now = context.clock.now();
    for (let index = 0; index < claims.length; index++) counters[index] = this.counterOf(claims[index]!, now);
    const hasSlots = !needsSlots || context.slots.touch(claims, now);
    const verdict = decideFromMemory(claims, counters, now, configEpoch, hasSlots);
    if (verdict && needsSlots) context.slots.conclude(claims, verdict === ALLOWED);
    if (verdict) return verdict;
    if (!this.startWaiting(claims)) return turnAway(claims);
    const ownTimeoutMs = timeoutMs !== undefined && timeoutMs < context.timeoutMs ? timeoutMs : undefined;
    return new PendingRequest(context, claims, configEpoch).start(counters, now, ownTimeoutMs);
  }

  async charge(claims: readonly Claim[], id?: string): Promise<Verdict> {
    const { context } = this;
    claims.forEach(reportUnused);
    const fitsBacklog = claims.every(({ limit }) => context.backlogRoom.hasRoom(limit as LeasedLimit));
    if (!fitsBacklog || !this.startWaiting(claims)) return OVERLOADED;
    const verdicts = await Promise.all(
      this.withCounters(claims).map(({ claim, counter }) => this.charges.record(claim, counter, id)),
    );
    context.onRequestDone(claims);
    return verdicts.find((verdict) => verdict !== ALLOWED) ?? ALLOWED;
  }

  chargeLater(claims: readonly Claim[]): void {
    for (const { claim, counter } of this.withCounters(claims)) {
      if (claim.cost !== 0) this.charges.recordLater(counter, claim.cost);
    }
  }

  refund(claims: readonly Claim[], paidAgoMs: number, keptUnits = 0): void {
    for (const claim of claims) {
      const payment = claim.payment as Payment<Counter> | PendingClaim | undefined;
      claim.payment = undefined;
      if (payment instanceof PendingClaim) payment.refund(paidAgoMs, keptUnits);
      else if (payment) this.context.leases.refund(payment, claim.cost - keptUnits, paidAgoMs);
    }
  }

  release(claims: readonly Claim[]): void {
    for (const claim of claims) {
      (claim.payment as SlotCounter | undefined)?.release();
      claim.payment = undefined;
    }
  }

  async reset(claims: readonly Claim[]): Promise<void> {
    const resets = this.withCounters(claims).map(({ counter }) => {
      counter.invalidate();
      return new Promise<void>((resolve, reject) => {
        const fail = (): void => reject(new Error('Redis is away, so the count could not be reset.'));
        new SingleWrite(
          counter,
          { kind: 'reset', key: counter.key, limit: counter.limit, units: 0 },
          { onEnd: (result) => (result ? resolve() : fail()), onDelay: fail },
        ).start();
      });
    });
    await Promise.all(resets);
  }

  /** Raises a counter to what it is known to have held, and resolves to the change. Rejects while Redis is away. */
  restore({ limit, caller, used, restored, asOfMs }: KnownCount): Promise<number> {
    const leased = limit as LeasedLimit<Counter>;
    const counter = this.table.counterFor(leased, caller, this.context.clock.now());
    if (counter.limit !== leased) counter.changeLimit(leased);
    return new Promise((resolve, reject) => {
      const fail = (): void => reject(new Error('Redis is away.'));
      new SingleWrite(
        counter,
        { kind: 'restore', key: counter.key, limit: leased, units: used, restored, asOfMs },
        { onEnd: (result) => (result ? resolve(result.waitMs) : fail()), onDelay: fail },
      ).start();
    });
  }

  refresh(): void {
    this.configEpoch++;
    this.context.leases.releaseAll();
  }

  setWorkerCount(workers: number, sdks: ReadonlyMap<string, number> = new Map()): void {
    this.context.shares.setWorkerCount(workers, sdks);
  }

  stats(): LimiterStats {
    return {
      ...this.totals,
      storeAvailable: this.breakers.allClosed,
      droppedCharges: this.context.droppedCharges.total,
      counters: this.table.size + this.context.slots.size,
      evictions: this.table.evictions,
      tableFull: this.tableFull.total,
    };
  }

  async close(): Promise<void> {
    this.context.shares.stop();
    this.tickets.stop();
    this.context.slots.stop();
    await this.breakers.shutDown(() => {
      this.context.leases.releaseAll();
      this.context.slots.returnSpares();
    });
    this.context.droppedCharges.flush();
    this.tableFull.flush();
  }

  /** Returns false if the tenant has too many claims waiting already. */
  private startWaiting(claims: readonly Claim[]): boolean {
    const tenant = tenantOf(claims);
    const weight = weightOf(claims);
    if (!this.waitingClaims.hasRoom(tenant, weight)) return false;
    this.waitingClaims.add(tenant, weight);
    return true;
  }

  /** A limit of 0 has no counter, and one of slots has it in the `SlotTable`. */
  private counterOf(claim: Claim, now: number): Counter | undefined {
    const limit = claim.limit as LeasedLimit<Counter>;
    if (limit.capacity === 0 || limit.spec.kind === 'slots') return undefined;
    const counter = this.table.counterFor(limit, claim.caller, now, claim.hint);
    if (counter.limit !== limit) counter.changeLimit(limit);
    return counter;
  }

  /** For charges and resets. A charge counts as traffic. */
  private withCounters(claims: readonly Claim[]): { claim: Claim; counter: Counter }[] {
    const now = this.context.clock.now();
    return claims.flatMap((claim) => {
      const counter = this.counterOf(claim, now);
      if (claim.cost > 0) counter?.addTraffic(claim.cost, now);
      return counter ? [{ claim, counter }] : [];
    });
  }
}
