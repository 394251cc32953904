import cookie from '@fastify/cookie';
import helmet from '@fastify/helmet';
import { FastifyAdapter } from '@nestjs/platform-fastify';
import { apiPrefix } from '@weir/contracts';
import { parseAddress, parseRange, rangeSetOf } from '@weir/policy';
import type { FastifyInstance, FastifyReply } from 'fastify';
import type { IncomingMessage } from 'node:http';
import type { ControlPlaneSettings } from '../settings';
import { MAX_BODY_MEGABYTES } from './input';
import { ApiProblem } from './problem';
import { frameworkProblem, sendProblem } from './problem.filter';

const securityHeaders = {
  contentSecurityPolicy: {
    useDefaults: false,
    directives: {
      defaultSrc: ["'self'"],
      // The console's components and its editor write their own style elements.
      styleSrc: ["'self'", "'unsafe-inline'"],
      imgSrc: ["'self'", 'data:'],
      objectSrc: ["'none'"],
      baseUri: ["'none'"],
      formAction: ["'self'"],
      frameAncestors: ["'none'"],
    },
  },
  frameguard: { action: 'deny' as const },
  referrerPolicy: { policy: 'same-origin' as const },
  // These three need TLS, so they belong to the proxy that provides it. Over plain http a browser complains.
  strictTransportSecurity: false,
  crossOriginOpenerPolicy: false,
  originAgentCluster: false,
};

export async function createServer(settings: ControlPlaneSettings): Promise<FastifyAdapter> {
  const trustedProxies = rangeSetOf(settings.WEIR_TRUSTED_PROXIES.map(parseRange));
  const adapter = new FastifyAdapter({
    bodyLimit: MAX_BODY_MEGABYTES * 2 ** 20,
    requestTimeout: 120_000,
    trustProxy: (address: string | undefined) => trustedProxies.covers(parseAddress(address ?? '')),
    routerOptions: { maxParamLength: 4000, ignoreTrailingSlash: true },
    // People type a blocked range as it is written, with its slash.
    rewriteUrl: ({ url = '' }: IncomingMessage) =>
      url.replace(/(\/blocks\/ip(?::|%3A)[^/?]+)\/(?=\d)/i, '$1%2F'),
    frameworkErrors: (error: Error, _request: unknown, reply: FastifyReply) =>
      sendProblem(reply, frameworkProblem(error) ?? new ApiProblem(500, 'internal', error.message)),
  });
  const server = adapter.getInstance<FastifyInstance>();
  await server.register(helmet, securityHeaders);
  await server.register(cookie);
  server.removeAllContentTypeParsers();
  server.addContentTypeParser('*', { parseAs: 'buffer' }, (_request, body, done) => done(null, body));
  server.addHook('onRequest', (request, reply, done) => {
    if (request.url.startsWith(apiPrefix)) reply.header('cache-control', 'no-store');
    done();
  });
  return adapter;
}
