// What the adapters for Express, Fastify and Nest share.
import type { Eventually } from '@weir/engine';
import type { Answer } from '@weir/http';
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Gate } from '../core/gate';
import type { RateLimitOptions } from '../types';
import { followResponse, setHeaders } from './follow-response';
import { NodeRequest, read, type FrameworkRequest } from './node-request';

/** What Weir needs of Fastify's reply, through which the application's hooks see a refusal. */
export interface Reply {
  readonly raw: ServerResponse;
  readonly sent: boolean;
  code(status: number): Reply;
  header(name: string, value: string): Reply;
  send(body?: Buffer): unknown;
}

/** Calls `proceed` with the refusal to send, if any. Never throws, and rejects only with the application's own errors. */
export function admitNodeRequest<Own extends FrameworkRequest, Result>(
  gate: Gate,
  own: Own,
  request: IncomingMessage,
  response: ServerResponse,
  options: RateLimitOptions<Own>,
  proceed: (refusal?: Answer) => Eventually<Result>,
): Promise<Result> {
  // A property of the request itself, or an entry in a WeakMap, would cost more than the decision.
  const marked = (read(request, 'rawHeaders') ?? request) as unknown as Record<symbol, unknown>;
  const earlier = marked[gate.mark];
  if (earlier) {
    if (earlier !== options)
      gate.warnOnce('A request met rateLimit twice. Only the first counted it, with its own options.');
    return Promise.resolve(undefined).then(proceed);
  }
  let described: NodeRequest;
  try {
    described = new NodeRequest(own, request, response);
  } catch (error) {
    // The framework's `ip` runs the application's test of proxies, and a caller in a callback has nobody to catch for it.
    return Promise.reject(asError(error));
  }
  return gate.admit(described, own, options).then((admission) => {
    if (admission.refusal) return proceed(admission.refusal);
    // One that was skipped may still be counted by its route's own rateLimit.
    if (!admission.isSkipped) marked[gate.mark] = options;
    // A timeout of the application's may have answered meanwhile.
    if (!read(response, 'headersSent')) setHeaders(response, admission.headers);
    if (admission.running) followResponse(request, response, admission.running);
    return proceed();
  });
}

export function refuse(response: ServerResponse, { status, headers, body }: Answer): void {
  if (response.headersSent) return;
  response.statusCode = status;
  setHeaders(response, headers);
  response.end(body);
}

export function refuseByReply(reply: Reply, { status, headers, body }: Answer): void {
  if (reply.sent || reply.raw.headersSent) return;
  for (let at = 0; at < headers.length; at += 2) reply.header(headers[at]!, headers[at + 1]!);
  // As bytes, or Fastify would add a charset to the type.
  reply.code(status).send(body ? Buffer.from(body) : undefined);
}

/** To a framework's callback, nothing means "go on", and to Express some strings do too. */
export function asError(thrown: unknown): Error {
  return typeof thrown === 'object' && thrown !== null ? (thrown as Error) : new Error(String(thrown));
}
