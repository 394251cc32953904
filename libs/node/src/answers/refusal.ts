import type { ActiveLimit, Decision, RequestFacts } from '@weir/engine';
import { problem, problemHeaders, type Answer } from '@weir/http';
import { corsHeaders, preflightHeaders } from './cors';
import { limitHeaders, wholeSeconds } from './limit-headers';
import { MAX_LIMITS_IN_BODY, mostRestrictive } from './limit-order';

const problemTypes = 'https://iana.org/assignments/http-problem-types#';

// A flood repeats one refusal, so its body is built once.
const bodiesOfSingleLimits = new WeakMap<ActiveLimit, string>();

function quotaExceededBody(violated: readonly ActiveLimit[]): string {
  const only = violated.length === 1 ? violated[0] : undefined;
  let body = only && bodiesOfSingleLimits.get(only);
  if (body === undefined) {
    body = JSON.stringify({
      type: `${problemTypes}quota-exceeded`,
      title: 'Quota Exceeded',
      status: 429,
      'violated-policies': violated.map((limit) => limit.policyName),
    });
    if (only) bodiesOfSingleLimits.set(only, body);
  }
  return body;
}

function quotaExceeded(decision: Decision): Answer {
  const headers = limitHeaders(decision);
  if (Number.isFinite(decision.retryAfterMs)) {
    headers.push('Retry-After', `${Math.max(1, wholeSeconds(decision.retryAfterMs))}`);
  }
  headers.push(...problemHeaders);
  if (decision.corsOrigin !== undefined) headers.push(...corsHeaders(decision.corsOrigin));
  const violated: ActiveLimit[] = [];
  for (const status of mostRestrictive(decision.limits, MAX_LIMITS_IN_BODY)) {
    if (status.refused) violated.push(status.active);
  }
  return { status: 429, headers, body: quotaExceededBody(violated) };
}

export const unconfigured: Answer = problem(503, 'This node has no config yet.', ['Retry-After', '1']);

/** The 503 of a node that has more work than it can hold. */
export function overloaded(corsOrigin?: string): Answer {
  return problem(503, 'The rate limiter is overloaded.', ['Retry-After', '1', ...corsHeaders(corsOrigin)]);
}

/** What the client gets in place of the upstream's answer; nothing where the request is allowed. */
export function refusalOf(decision: Decision, request: RequestFacts): Answer | undefined {
  const answer = answerOf(decision, request);
  const { refusalId } = decision;
  if (!answer || refusalId === undefined) return answer;
  return { ...answer, headers: [...answer.headers, 'X-Weir-Refusal-Id', refusalId] };
}

function answerOf(decision: Decision, request: RequestFacts): Answer | undefined {
  const { corsOrigin } = decision;
  switch (decision.outcome) {
    case 'allowed':
      return undefined;
    case 'refused':
      return quotaExceeded(decision);
    case 'blocked':
      return problem(403, 'This caller is blocked.', corsHeaders(corsOrigin));
    case 'unavailable':
      return problem(503, 'The rate limiter cannot reach its counters.', [
        'Retry-After',
        '1',
        ...corsHeaders(corsOrigin),
      ]);
    case 'overloaded':
      return overloaded(corsOrigin);
    case 'preflight':
      return { status: 204, headers: preflightHeaders(corsOrigin, request), body: '' };
  }
}
