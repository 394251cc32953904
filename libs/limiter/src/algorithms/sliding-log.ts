import { CounterState } from './counter-state';
import { SMALL_CLOCK_STEP_MS, type LimitParameters } from './parameters';

/** A sliding log. Each entry holds a running total, so a cost of any size takes one entry. */
export class SlidingLogState extends CounterState {
  private times: number[] = [];
  private totals: number[] = [];
  /** Entries before this one have expired. */
  private oldest = 0;
  /** The running total of the last entry that has expired. */
  private expired = 0;
  private total = 0;

  advance(params: LimitParameters, now: number): void {
    this.params = params;
    this.now = now;
    const { times, totals } = this;
    if (times.length > 0 && times[times.length - 1]! > now) this.stepBack();
    while (this.oldest < times.length && times[this.oldest]! <= now - params.spec.windowMs) {
      this.expired = totals[this.oldest++]!;
    }
    if (this.oldest * 2 > times.length) {
      times.splice(0, this.oldest);
      totals.splice(0, this.oldest);
      this.oldest = 0;
    }
  }

  room(): number {
    return this.params.capacity - (this.total - this.expired);
  }

  waitMs(units: number): number {
    const mustExpire = this.total - (this.params.capacity - units);
    if (mustExpire <= this.expired) return 0;
    let low = this.oldest;
    let high = this.totals.length - 1;
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.totals[middle]! >= mustExpire) high = middle;
      else low = middle + 1;
    }
    return this.times[low]! + this.params.spec.windowMs - this.now;
  }

  add(units: number): void {
    const { times, totals } = this;
    this.total = Math.max(this.expired, this.total + units);
    if (units > 0) {
      times.push(this.now);
      totals.push(this.total);
      return;
    }
    while (times.length > this.oldest && (totals.at(-2) ?? this.expired) >= this.total) {
      times.pop();
      totals.pop();
    }
    if (times.length > this.oldest) totals[totals.length - 1] = this.total;
  }

  mark(): number {
    return this.times.at(-1)!;
  }

  /** Takes the units out of the newest entries that are no later than `time`, and lowers the totals after them. */
  refund(units: number, time: number): void {
    const { times, totals, oldest, expired } = this;
    const last = times.findLastIndex((each) => each <= time);
    if (last < oldest) return;
    const lowered = Math.max(expired, totals[last]! - units);
    const removed = totals[last]! - lowered;
    for (let at = last + 1; at < totals.length; at++) totals[at]! -= removed;
    this.total -= removed;
    let first = last;
    while (first > oldest && totals[first - 1]! >= lowered) first--;
    // The first entry that reaches the lowered total stays if some of its units do.
    if (lowered > (first > oldest ? totals[first - 1]! : expired)) totals[first++] = lowered;
    times.splice(first, last + 1 - first);
    totals.splice(first, last + 1 - first);
  }

  expiresAt(): number {
    return (this.times.at(-1) ?? -Infinity) + this.params.spec.windowMs;
  }

  save(): number[] {
    return this.times.flatMap((time, at) =>
      at < this.oldest ? [] : [time, this.totals[at]! - this.expired],
    );
  }

  load(saved: readonly number[]): void {
    this.times = saved.filter((_, at) => at % 2 === 0);
    this.totals = saved.filter((_, at) => at % 2 === 1);
    this.total = this.totals.at(-1) ?? 0;
    this.oldest = this.expired = 0;
  }

  /** The clock has gone back. Entries that are far ahead of it are dropped, and the others count as made now. */
  private stepBack(): void {
    const { times, totals, now } = this;
    const latest = now + Math.max(this.params.spec.windowMs, SMALL_CLOCK_STEP_MS);
    const kept = Math.max(this.oldest, times.findLastIndex((time) => time <= latest) + 1);
    times.length = totals.length = kept;
    this.total = kept > this.oldest ? totals[kept - 1]! : this.expired;
    times.fill(now, times.findLastIndex((time) => time <= now) + 1);
  }
}
