import type { OperationResult, RedisOperation } from '../protocol/operations';

/**
 * Why an operation has no result.
 * - `not-run`: it certainly had no effect, and may be sent again.
 * - `ran`: its reply was lost, but the receipt shows that Redis ran it.
 * - `unknown`: it may have run.
 */
export type Failure = 'not-run' | 'ran' | 'unknown';

/** An entry of a `BatchQueue`. It ends once, in `onResult` or in `onFailure`, unless `prepare` withdraws it. */
export interface QueuedOperation {
  readonly tenant: string;
  /** Neighbouring takes with the same request are spent all or none. */
  readonly request: object | undefined;
  /** Its batch is sent without waiting to fill: see `BatchWait`. */
  readonly isUrgent: boolean;
  /** Called just before sending, so that the operation is up to date. Returns nothing if it is no longer needed. */
  prepare(now: number): RedisOperation | undefined;
  onResult(result: OperationResult): void;
  /** Whoever waits for it must go on without Redis. A result or a failure still follows. */
  onDelay(): void;
  onFailure(failure: Failure): void;
}
