import type { RequestFacts } from '@weir/engine';
import type { HeaderList } from '@weir/http';

export const exposedHeaders: Readonly<HeaderList> = [
  'Access-Control-Expose-Headers',
  'Retry-After, RateLimit, RateLimit-Policy, X-RateLimit-Limit, X-RateLimit-Remaining, X-RateLimit-Reset',
];

/** Lets a page of a listed origin read an answer that Weir made itself. */
export function corsHeaders(origin: string | undefined): HeaderList {
  if (origin === undefined) return [];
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

/** Grants what a preflight asks for, for that one request: the next preflight is the upstream's to judge. */
export function preflightHeaders(origin: string | undefined, request: RequestFacts): HeaderList {
  const headers = [...corsHeaders(origin), 'Access-Control-Max-Age', '0'];
  const method = request.header('access-control-request-method');
  const names = request.header('access-control-request-headers');
  if (method) headers.push('Access-Control-Allow-Methods', method);
  if (names) headers.push('Access-Control-Allow-Headers', names);
  return headers;
}
