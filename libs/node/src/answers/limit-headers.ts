import type { ActiveLimit, Decision, LimitStatus } from '@weir/engine';
import type { HeaderList } from '@weir/http';
import { interned } from '@weir/policy';
import { exposedHeaders } from './cors';
import { causeOfRefusal, mostRestrictive, tightestOf } from './limit-order';

// nginx fails a request whose response head is over 4 KB. With these bounds ours is under 3 KB at the worst, and
// usually leaves most of that to the upstream.
const MAX_LIMITS_IN_HEADERS = 5;
const MAX_UNIT_LENGTH = 64;

export const CONCURRENT_REQUESTS = 'concurrent-requests';

/** The parts of a limit's headers that never change. */
interface FixedText {
  policy: string;
  statusPrefix: string;
  amount: string;
}

/** The draft's `qu` takes only the units that it registers, so others go in a vendor parameter. */
function unitParameter(unit: string): string {
  // A structured field's string holds printable ASCII only.
  const printable = unit.replace(/[^ -~]+/g, (run) =>
    Buffer.from(run).toString('hex').toUpperCase().replace(/../g, '%$&'),
  );
  const escaped = printable.slice(0, MAX_UNIT_LENGTH).replace(/["\\]/g, '\\$&');
  return `;${unit === 'content-bytes' ? 'qu' : 'weir-unit'}="${escaped}"`;
}

function fixedTextOf(limit: ActiveLimit): FixedText {
  let text = limit.headerText as FixedText | undefined;
  if (text === undefined) {
    const { amount, windowMs } = limit.rate;
    const { unit } = limit.rule.rule;
    // A rule's name is short, and needs no escaping.
    const name = `"${limit.policyName}"`;
    const window = `${unit === undefined ? '' : unitParameter(unit)};w=${wholeSeconds(windowMs)}`;
    text = interned({
      policy: `${name};q=${amount}${limit.isConcurrent ? `;qu="${CONCURRENT_REQUESTS}"` : window}`,
      statusPrefix: `${name};r=`,
      amount: String(amount),
    });
    limit.headerText = text;
  }
  return text;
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

/** A fixed window ends on a whole second. Rounding up would add the store's latency, and so often a second. */
function unixTime({ active, bannedMs }: LimitStatus, epochMs: number): number {
  const isFixed =
    active.rule.rule.algorithm === 'fixed-window' && !active.isConcurrent && bannedMs === undefined;
  return isFixed ? Math.round(epochMs / 1000) : wholeSeconds(epochMs);
}

export type LimitedDecision = Pick<Decision, 'limits' | 'policy' | 'decidedAtMs'>;

export function hasLimitHeaders({ limits, policy }: LimitedDecision): boolean {
  return limits.length > 0 && policy.limitHeaders !== 'none';
}

/** `RateLimit-Policy`, `RateLimit` and `X-RateLimit-*`, in a new list. Empty where no limit applied. */
export function limitHeaders(decision: LimitedDecision): HeaderList {
  if (!hasLimitHeaders(decision)) return [];
  const { limits, policy, decidedAtMs } = decision;
  let shown = tightestOf(limits)!;
  let { remaining } = shown;
  let reset = resetSeconds(shown);
  if (policy.limitHeaders === 'epoch') {
    // GitHub's clients ignore `Retry-After`. They know a refusal by a remainder of 0, and wait for the reset.
    const cause = causeOfRefusal(limits);
    const waits = cause !== undefined && Number.isFinite(cause.retryAfterMs);
    if (waits) [shown, remaining] = [cause, 0];
    reset = unixTime(shown, decidedAtMs + (waits ? cause.retryAfterMs : resetMsOf(shown)));
  }
  let policies = '';
  let statuses = '';
  let separator = '';
  for (const status of mostRestrictive(limits, MAX_LIMITS_IN_HEADERS)) {
    const text = fixedTextOf(status.active);
    policies += separator + text.policy;
    statuses += `${separator}${text.statusPrefix}${status.remaining};t=${resetSeconds(status)}`;
    separator = ', ';
  }
  return [
    'RateLimit-Policy',
    policies,
    'RateLimit',
    statuses,
    'X-RateLimit-Limit',
    fixedTextOf(shown.active).amount,
    'X-RateLimit-Remaining',
    `${remaining}`,
    'X-RateLimit-Reset',
    `${reset}`,
  ];
}

/** What an application adds to its answer to an allowed request. */
export function allowedHeaders(decision: Decision): HeaderList {
  const headers = limitHeaders(decision);
  if (decision.corsOrigin !== undefined && headers.length > 0) headers.push(...exposedHeaders);
  return headers;
}
