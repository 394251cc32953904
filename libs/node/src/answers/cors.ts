import type { RequestFacts } from '@weir/engine';
import type { HeaderList } from '@weir/http';

// What these headers repeat from the request is bounded, since nginx fails a response whose head is over 4 KB.
/** No browser sends a longer one: a host name has 253 characters at most. */
const MAX_ORIGIN_LENGTH = 300;
const MAX_PREFLIGHT_ECHO_LENGTH = 2048;

export const exposedHeaders: Readonly<HeaderList> = [
  'Access-Control-Expose-Headers',
  'Retry-After, RateLimit, RateLimit-Policy, X-RateLimit-Limit, X-RateLimit-Remaining, X-RateLimit-Reset, X-Weir-Refusal-Id',
];

/** Lets a page of a listed origin read an answer that Weir made itself. */
export function corsHeaders(origin: string | undefined): HeaderList {
  if (origin === undefined || origin.length > MAX_ORIGIN_LENGTH) return [];
  return [
    'Access-Control-Allow-Origin',
    origin,
    'Access-Control-Allow-Credentials',
    'true',
    'Vary',
    'Origin',
    ...exposedHeaders,
  ];
}

/** Grants what a preflight asks for, uncached, so that the browser's next preflight reaches the upstream again. */
export function preflightHeaders(origin: string | undefined, request: RequestFacts): HeaderList {
  const headers = [...corsHeaders(origin), 'Access-Control-Max-Age', '0'];
  const method = request.header('access-control-request-method') ?? '';
  const names = request.header('access-control-request-headers') ?? '';
  if (method.length + names.length > MAX_PREFLIGHT_ECHO_LENGTH) return headers;
  if (method) headers.push('Access-Control-Allow-Methods', method);
  if (names) headers.push('Access-Control-Allow-Headers', names);
  return headers;
}
