import type { Algorithm, Rate } from '@weir/policy';

/** A counter belongs to scope, algorithm, window and caller. Amount and burst may change under it. */
export interface LimitSpec extends Rate {
  /** Tenant, service and rule name, in one string that starts with `tenant/`. */
  scope: string;
  algorithm: Algorithm;
  /** The longest that a leaky bucket holds a request. */
  maxWaitMs: number;
  /** Counts and reports, but never refuses or delays. */
  shadow: boolean;
  onStoreFailure: 'local' | 'allow' | 'deny';
  /**
   * `slots` limits the requests in flight to `amount`, whatever the algorithm and window. The others are ordinary
   * counters that are kept apart from their rule's own: a `ban`, and the `counted` answers that lead to one.
   */
  kind?: 'slots' | 'ban' | 'counted';
  /** Every request is decided by the store, never from a lease, a spare slot or a remembered refusal. */
  exact?: boolean;
  /** The smallest limit on the same slots, whose requests must not be refused for this one's spares. */
  smallestAmount?: number;
  /** Many requests are refunded, and late. A bucket then remembers more, so that each loses no more refill than it must. */
  expectsRefunds?: boolean;
  /** For a billing quota that doesn't go by UTC's calendar: when its periods around the present begin, in order. */
  periodStarts?: readonly number[];
  /** The part of a billing quota's `amount` that only the running period has. */
  granted?: number;
  /** Keeps a billing quota's count for one more period, in case a new renewal day or zone lengthens its own. */
  outlivesPeriod?: boolean;
}

/** Made by `Limiter.limit` when a config is compiled, so that a decision looks nothing up but the caller. */
export interface Limit {
  readonly spec: LimitSpec;
}

/**
 * Where the limiter notes which counter a caller had last. Among 100,000 callers, finding one by name takes several
 * misses of the processor's cache. The note is always checked, so any value is safe.
 */
export interface CounterHint {
  counterPlace: number;
}

/** What one request asks of one limit. The limiter writes its findings into the same object. */
export interface Claim {
  limit: Limit;
  /** Any string. Redis sees only a hash of it. */
  caller: string;
  /** An object that the caller's next request will bring too. */
  hint?: CounterHint;
  /** Whole units to spend. In a charge, a negative cost refunds. */
  cost: number;
  /**
   * Units that must be there: the cost, or more where the cost is known only afterwards.
   * A claim that costs and needs 0 only looks, and is never refused.
   */
  needs: number;

  /** This limit had too little. A shadow limit says so too, without refusing the request. */
  refused: boolean;
  /** Whole units left, never below 0. */
  remaining: number;
  /** Until there is more; 0 when nothing is used. */
  resetMs: number;
  /** Until the claim could pass: 0 unless refused, and Infinity where no wait would help. */
  retryAfterMs: number;
  /** For a slot that a ticket is to hold, in place of this process. */
  hold?: TicketHold;
  /** Set by `take` where the store was away, and `onStoreFailure` has decided. */
  withoutStore?: boolean;
  /** The limiter's own record of what `take` paid, for `refund`. On a hot path, create the claim with it undefined. */
  payment?: unknown;
  /**
   * Told by `charge` that its `id` had been charged before. While the store is away that is a guess, so the call may come
   * after the charge has resolved, and a later one may take it back.
   */
  onRepeat?: (isRepeat: boolean) => void;
}

/** What a billing quota's counter is known to have held, for a Redis that has lost it. */
export interface KnownCount {
  /** Its `periodStarts` are the start and the end of the period that `used` is of. In any other, nothing happens. */
  limit: Limit;
  caller: string;
  used: number;
  /** What earlier restores have added. It may be taken back, since a refund can follow the total that they went by. */
  restored: number;
  /** `used` is complete up to this time, so a counter that was written later may rightly be higher. */
  asOfMs: number;
}

export interface TicketHold {
  readonly ticket: number;
  /** The slot is freed after this long, if the ticket has not been finished. */
  readonly holdMs: number;
}

/** Seals tickets. The same `id` has the same `secret` in every process that shares the store. */
export interface TicketKey {
  readonly id: number;
  readonly secret: Buffer;
}

/** What another process needs to undo a claim's payment. */
export interface PaymentProof {
  /** On the counting clock. */
  readonly paidAt: number;
  readonly mark: number;
  readonly paidAmount: number;
  readonly withoutStore: boolean;
}

export interface TicketRefund {
  readonly claim: Claim;
  readonly proof: PaymentProof;
  readonly units: number;
}

/** What a ticket's first finish gives back and charges. */
export interface TicketPayments {
  /** One of the ticket's limits: the finish takes up room in that rule's name. */
  readonly limit: Limit;
  readonly refunds: readonly TicketRefund[];
  readonly charges: readonly Claim[];
  /** Told whether no other finish came before. While the store is away that is a guess, which a later call may take back. */
  onFirst(isFirst: boolean): void;
}

export interface TicketFinish {
  readonly ticket: number;
  readonly holdLeftMs: number;
  readonly slots: readonly Omit<TicketRefund, 'units'>[];
  /** Absent for a ticket that has only slots, since freeing those twice does no harm. */
  readonly payments: TicketPayments | undefined;
}

/** Lets a request be finished by another process than the one that allowed it. */
export interface TicketStore {
  /** Starts to agree on a key with the other processes, so that it is at hand when the store is not. */
  prepare(): void;
  /** A number that no other ticket has. */
  nextTicket(): number;
  sealingKey(): TicketKey;
  findKey(id: number): Promise<TicketKey | 'unknown' | 'unavailable'>;
  /** For a claim that has a `payment`. */
  proofOf(claim: Claim): PaymentProof;
  /** Resolves once other processes see it, or it is kept for the store's return. `unavailable` if it could not be. */
  finish(finish: TicketFinish): Promise<Verdict>;
}

export interface Verdict {
  /** `unavailable`: the store is away and a limit says `deny`. `overloaded`: a queue or table is full. */
  readonly outcome: 'allowed' | 'refused' | 'unavailable' | 'overloaded';
  /** How long a leaky bucket holds an allowed request. */
  readonly delayMs: number;
}

export interface LimiterStats {
  /** False while the store is away and `onStoreFailure` decides. */
  storeAvailable: boolean;
  storeCalls: number;
  storeFailures: number;
  /** Decisions made without the store while it was away. */
  fallbackDecisions: number;
  /** Charges and refunds that were accepted and could not be recorded. */
  droppedCharges: number;
  /** Counters that this process holds in memory. */
  counters: number;
  /** Counters that were dropped from memory to make room. Redis still has their counts. */
  evictions: number;
  /** Times that a full counter table did harm: a caller turned away without Redis, or forgotten during an outage. */
  tableFull: number;
}

export interface Limiter {
  readonly tickets: TicketStore;
  limit(spec: LimitSpec): Limit;
  /**
   * Spends every claim or none. Answers at once from a lease, a remembered refusal or the memory store;
   * otherwise waits for Redis, `timeoutMs` at most if that is below the store timeout. Never rejects.
   */
  take(claims: readonly Claim[], timeoutMs?: number): Verdict | Promise<Verdict>;
  /** Records costs whatever is left, into debt if need be. A repeated `id` counts once for each counter. */
  charge(claims: readonly Claim[], id?: string): Promise<Verdict>;
  /**
   * Like `charge`, for costs whose result nobody waits for. They are summed by counter, so no full queue turns them
   * away, and this process's next `take` of the counter sees them.
   */
  chargeLater(claims: readonly Claim[]): void;
  /**
   * Gives back, once, what an allowed `take` paid for these very claim objects: only to the window that paid, and to a
   * bucket less what may have refilled. This process's next `take` of the counter sees it. `paidAgoMs` is the least
   * time that has passed, in case the counting clock has been set back since. `keptUnits`, below each claim's cost, stay paid.
   */
  refund(claims: readonly Claim[], paidAgoMs: number, keptUnits?: number): void;
  /** Frees, once, the slots that an allowed `take` gave these very claim objects. Not for those of a ticket. */
  release(claims: readonly Claim[]): void;
  /** Forgets what the claims' callers have used. Rejects while the store is away. */
  reset(claims: readonly Claim[]): Promise<void>;
  /** Returns leases and forgets remembered refusals. Called after limits have changed. */
  refresh(): void;
  /**
   * The processes that share the store. Each takes its share of a limit while the store is away. `sdks` are further
   * ones, by the `tenant/service` whose limits alone they share.
   */
  setWorkerCount(workers: number, sdks?: ReadonlyMap<string, number>): void;
  stats(): LimiterStats;
  /** Returns the leases and disconnects. */
  close(): Promise<void>;
}
