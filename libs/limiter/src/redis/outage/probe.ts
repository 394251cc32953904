import type { QueuedOperation } from '../batching/queued-operation';
import { probeKey } from '../protocol/keys';
import { RedisLimit, type RedisOperation } from '../protocol/operations';

const limit = new RedisLimit({
  scope: '',
  algorithm: 'token-bucket',
  amount: 1,
  burst: 1,
  windowMs: 1000,
  calendarMonth: false,
  maxWaitMs: 0,
  shadow: false,
  onStoreFailure: 'allow',
});

export type ProbeOutcome = 'in-time' | 'late' | 'failed';

/** Tests whether Redis runs the script, by looking at a counter that is never written. */
export class Probe implements QueuedOperation {
  readonly tenant = '';
  readonly request = undefined;
  readonly isUrgent = true;
  private isLate = false;

  constructor(
    private readonly keyPrefix: string,
    private readonly onEnd: (outcome: ProbeOutcome) => void,
  ) {}

  prepare(): RedisOperation {
    const key = probeKey(this.keyPrefix);
    return { kind: 'take', key, limit, units: 0, needs: 0, maxLease: 0, minLease: 0, withNext: false };
  }

  onResult(): void {
    this.onEnd(this.isLate ? 'late' : 'in-time');
  }

  onDelay(): void {
    this.isLate = true;
  }

  onFailure(): void {
    this.onEnd('failed');
  }
}
