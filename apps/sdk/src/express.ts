import type { Request, RequestHandler } from 'express';
import { gateOf } from './core/gate-of';
import { admitNodeRequest, asError, refuse } from './frameworks/admit-node-request';
import type { RateLimitOptions, Weir } from './types';

/** Middleware for an application, a router or a route. */
export function rateLimit(weir: Weir, options: RateLimitOptions<Request> = {}): RequestHandler {
  const gate = gateOf(weir, options);
  return function weirRateLimit(request, response, next) {
    admitNodeRequest(gate, request, request, response, options, (refusal) =>
      refusal ? refuse(response, refusal) : next(),
    ).catch((error: unknown) => next(asError(error)));
  };
}
