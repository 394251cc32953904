import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { gateOf } from './core/gate-of';
import { admitNodeRequest, asError, refuseByReply } from './frameworks/admit-node-request';
import type { RateLimitOptions, Weir } from './types';

type Done = (error?: Error) => void;

/** A plugin for `register`, which adds an `onRequest` hook. It is also that hook, for a later phase or a single route. */
export type FastifyRateLimit = (
  subject: FastifyInstance | FastifyRequest,
  second: unknown,
  done: Done,
) => void;

export function rateLimit(weir: Weir, options: RateLimitOptions<FastifyRequest> = {}): FastifyRateLimit {
  const gate = gateOf(weir, options);

  function hook(request: FastifyRequest, reply: FastifyReply, done: Done): void {
    admitNodeRequest(gate, request, request.raw, reply.raw, options, (refusal) =>
      refusal ? refuseByReply(reply, refusal) : done(),
    ).catch((error: unknown) => done(asError(error)));
  }

  const weirRateLimit: FastifyRateLimit = (subject, second, done) => {
    if (!('addHook' in subject)) return hook(subject, second as FastifyReply, done);
    subject.addHook('onRequest', hook);
    done();
  };
  // Fastify's documented way to have a plugin's hooks apply to the context that registers it.
  return Object.assign(weirRateLimit, { [Symbol.for('skip-override')]: true });
}
