import serveFiles from '@fastify/static';
import type { INestApplication } from '@nestjs/common';
import { DiscoveryService, MetadataScanner } from '@nestjs/core';
import { quotaJsonSchema } from '@weir/policy';
import type { FastifyInstance } from 'fastify';
import { resolve } from 'node:path';
import { routeOf } from '../http/endpoint';
import { openApiDocument, type ApiOperation } from './openapi';

const page = `<!doctype html>
<html lang="en">
  <meta charset="utf-8">
  <meta name="viewport" content="width=device-width, initial-scale=1">
  <title>Weir's REST API</title>
  <link rel="icon" href="data:,">
  <link rel="stylesheet" href="/api/docs/swagger-ui.css">
  <main id="docs"></main>
  <script src="/api/docs/swagger-ui-bundle.js"></script>
  <script src="/api/docs/start.js"></script>
</html>`;

const startScript = `SwaggerUIBundle({ url: '/api/openapi.json', dom_id: '#docs', validatorUrl: null });`;

function discoverOperations(app: INestApplication): ApiOperation[] {
  return app
    .get(DiscoveryService)
    .getControllers()
    .flatMap(({ instance }) => {
      const controller = instance as Record<string, object>;
      const tag = controller.constructor.name.replace(/^_|Controller\d*$/g, '');
      return new MetadataScanner().getAllMethodNames(controller).flatMap((name) => {
        const route = routeOf(controller[name]!);
        return route ? [{ id: `${tag}_${name}`, tag, route }] : [];
      });
    });
}

export async function serveApiDocs(
  app: INestApplication,
  server: FastifyInstance,
  assets: string,
): Promise<void> {
  let document: object | undefined;
  server.get('/api/openapi.json', () => (document ??= openApiDocument(discoverOperations(app))));
  server.get('/api/quota.schema.json', () => quotaJsonSchema());
  server.get('/api/docs', (_request, reply) => reply.type('text/html; charset=utf-8').send(page));
  server.get('/api/docs/start.js', (_request, reply) => reply.type('text/javascript').send(startScript));
  await server.register(serveFiles, {
    root: resolve(assets, 'api-docs'),
    prefix: '/api/docs/',
    wildcard: false,
    decorateReply: false,
  });
}
