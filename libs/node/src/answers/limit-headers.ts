import type { ActiveLimit, Decision, LimitStatus } from '@weir/engine';
import type { HeaderList } from '@weir/http';

/** What never changes in a limit's headers. */
interface Wording {
  policy: string;
  statusPrefix: string;
  amount: string;
}

const wordings = new WeakMap<ActiveLimit, Wording>();

/** A structured field's string holds printable ASCII only. */
function quoted(text: string): string {
  const printable = text.replace(/[^ -~]+/g, (run) =>
    Buffer.from(run).toString('hex').toUpperCase().replace(/../g, '%$&'),
  );
  return `"${printable.replace(/["\\]/g, '\\$&')}"`;
}

function wordingOf(limit: ActiveLimit): Wording {
  let wording = wordings.get(limit);
  if (wording === undefined) {
    const { amount, windowMs } = limit.rate;
    const { unit } = limit.rule.rule;
    const name = quoted(limit.policyName);
    const unitParameter = unit === undefined ? '' : `;qu=${quoted(unit)}`;
    wording = {
      policy: `${name};q=${amount}${unitParameter};w=${wholeSeconds(windowMs)}`,
      statusPrefix: `${name};r=`,
      amount: String(amount),
    };
    wordings.set(limit, wording);
  }
  return wording;
}

/** Rounds up, so that a client that waits as told is never early. */
export function wholeSeconds(ms: number): number {
  return Math.ceil(ms / 1000);
}

/** A limit that never refills, such as `0/s`, reports its window. */
export function resetMsOf({ resetMs, active }: LimitStatus): number {
  return active.rate.amount > 0 && Number.isFinite(resetMs) ? resetMs : active.rate.windowMs;
}

function resetSeconds(status: LimitStatus): number {
  return wholeSeconds(resetMsOf(status));
}

function isTighter(one: LimitStatus, other: LimitStatus): boolean {
  return one.remaining === other.remaining ? one.resetMs > other.resetMs : one.remaining < other.remaining;
}

/** The limit with the fewest left; among equals, the one that takes longest to have more. */
export function tightestOf(limits: readonly LimitStatus[]): LimitStatus | undefined {
  let tightest: LimitStatus | undefined;
  for (const status of limits) if (!tightest || isTighter(status, tightest)) tightest = status;
  return tightest;
}

/** `RateLimit-Policy`, `RateLimit` and `X-RateLimit-*`, in a new list. Empty where no limit applied. */
export function limitHeaders({ limits }: Pick<Decision, 'limits'>): HeaderList {
  const tightest = tightestOf(limits);
  if (tightest === undefined) return [];
  let policies = '';
  let statuses = '';
  let separator = '';
  for (const status of limits) {
    const wording = wordingOf(status.active);
    policies += separator + wording.policy;
    statuses += `${separator}${wording.statusPrefix}${status.remaining};t=${resetSeconds(status)}`;
    separator = ', ';
  }
  return [
    'RateLimit-Policy',
    policies,
    'RateLimit',
    statuses,
    'X-RateLimit-Limit',
    wordingOf(tightest.active).amount,
    'X-RateLimit-Remaining',
    `${tightest.remaining}`,
    'X-RateLimit-Reset',
    `${resetSeconds(tightest)}`,
  ];
}
