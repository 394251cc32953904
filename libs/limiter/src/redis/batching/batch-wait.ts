import type { Store } from '../protocol/store';

export const MAX_BATCH_WAIT_MS = 5;
const SAMPLE_INTERVAL_MS = 500;
/** For a Redis that doesn't tell its processor time. */
const RETRY_INTERVAL_MS = 60_000;
/** The part of a core that Redis uses: the wait grows above `high`, shrinks below `low`, and ends below `idle`. */
const BUSY = { high: 0.4, low: 0.25, idle: 0.1 };
/** Waiting fills no batch at a worker whose calls are further apart than this. */
const MAX_GAP_MS = 2 * MAX_BATCH_WAIT_MS;
/**
 * Clients that send a request only once the last is answered add nothing to a waiting batch, and just slow down. So a
 * longer wait is tried for `ms`, and given up for `pauseMs` if less than `keeps` of the worker's pace is left. Below
 * `minPace` operations a millisecond, so short a trial tells nothing.
 */
const TRIAL = { ms: 50, keeps: 2 / 3, pauseMs: 10_000, minPace: 2 };

interface Trial {
  /** Before the wait grew. */
  readonly pace: number;
  /** The first call since. */
  start?: { at: number; operations: number };
}

/**
 * How long a batch is left to fill. A call costs Redis as much as several decisions, and in a large fleet each worker
 * has few at a time for one shard. So the wait follows how busy the shard's processor is.
 */
export class BatchWait {
  private waitMs = 0;
  private lastCallAt = -Infinity;
  private nextSampleAt = -Infinity;
  private pausedUntil = -Infinity;
  /** All that have been sent. */
  private operations = 0;
  private sample: { cpuMs: number; at: number; operations: number } | undefined;
  private trial: Trial | undefined;

  constructor(private readonly store: Store) {}

  /** For a batch whose first operation comes now. */
  msFrom(now: number): number {
    const isCurrent = now - this.lastCallAt <= MAX_GAP_MS && now - this.nextSampleAt < SAMPLE_INTERVAL_MS;
    return isCurrent ? this.waitMs : 0;
  }

  /** Asks the partition's shard for its processor time now and then, while calls follow closely. */
  onCall(partition: number, operations: number, now: number): void {
    this.operations += operations;
    if (this.trial) this.judgeTrial(this.trial, now);
    const isDue = now - this.lastCallAt <= MAX_GAP_MS + this.waitMs && now >= this.nextSampleAt;
    this.lastCallAt = now;
    if (!isDue) return;
    if (now - this.nextSampleAt >= SAMPLE_INTERVAL_MS) this.waitMs = 0;
    this.nextSampleAt = now + SAMPLE_INTERVAL_MS;
    void this.store.cpuMsOf(partition).then((cpuMs) => this.learn(cpuMs, now));
  }

  private judgeTrial(trial: Trial, now: number): void {
    const { at, operations } = (trial.start ??= { at: now, operations: this.operations });
    if (now - at < TRIAL.ms) return;
    this.trial = undefined;
    if ((this.operations - operations) / (now - at) >= TRIAL.keeps * trial.pace) return;
    this.waitMs = 0;
    this.pausedUntil = now + TRIAL.pauseMs;
  }

  private learn(cpuMs: number | undefined, at: number): void {
    const { sample, operations } = this;
    this.sample = cpuMs === undefined ? undefined : { cpuMs, at, operations };
    if (cpuMs === undefined) this.nextSampleAt = at + RETRY_INTERVAL_MS;
    const busy = sample && cpuMs !== undefined ? (cpuMs - sample.cpuMs) / (at - sample.at) : 0;
    if (busy < BUSY.idle) this.waitMs = 0;
    else if (busy < BUSY.low) this.waitMs = Math.max(0, this.waitMs - 1);
    else if (sample && busy > BUSY.high && at >= this.pausedUntil)
      this.lengthen((operations - sample.operations) / (at - sample.at));
  }

  private lengthen(pace: number): void {
    if (this.waitMs === MAX_BATCH_WAIT_MS) return;
    this.waitMs = Math.min(MAX_BATCH_WAIT_MS, this.waitMs + 2);
    if (pace >= TRIAL.minPace) this.trial = { pace };
  }
}
