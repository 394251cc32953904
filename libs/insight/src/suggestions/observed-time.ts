/** With requests in fewer minutes than this, the sample shows a moment, and not how callers behave. */
export const MIN_MINUTES = 5;
/** The share of a window that counts as all of it. The sample never holds quite an hour. */
const NEARLY_WHOLE = 0.9;

/** For how long some traffic was seen. */
export class ObservedTime {
  /** The minutes that had a request. */
  readonly minutes: number;
  readonly spanMs: number;

  constructor(requests: readonly { atMs: number }[]) {
    const fromMs = requests.reduce((first, { atMs }) => Math.min(first, atMs), Infinity);
    this.spanMs = requests.reduce((longest, { atMs }) => Math.max(longest, atMs - fromMs), 0);
    this.minutes = new Set(requests.map(({ atMs }) => Math.floor((atMs - fromMs) / 60_000))).size;
  }

  covers(windowMs: number): boolean {
    return this.minutes >= MIN_MINUTES && this.spanMs >= NEARLY_WHOLE * windowMs;
  }
}
