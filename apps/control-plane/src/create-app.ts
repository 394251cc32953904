import 'reflect-metadata';
import type { INestApplication } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import type { FastifyInstance } from 'fastify';
import { serveApiDocs } from './api-docs/api-docs';
import { AppModule } from './app.module';
import type { Database } from './database/database';
import { serveConsole } from './http/console-files';
import { serveHealth } from './http/health';
import { createServer } from './http/server';
import { nestLogger } from './nest-logger';
import type { ControlPlaneOptions } from './options';
import { TransportServer } from './publishing/redis/transport';
import { locationsOf } from './publishing/settings';
import type { ControlPlaneSettings } from './settings';

/** The whole application, not yet initialised or listening. */
export async function createApp(
  options: ControlPlaneOptions,
  settings: ControlPlaneSettings,
  database: Database,
): Promise<INestApplication> {
  const adapter = await createServer(settings);
  const app = await NestFactory.create(AppModule.with(options, settings, database), adapter, {
    logger: nestLogger(options.log),
    abortOnError: false,
    bodyParser: false,
  });
  for (const location of locationsOf(settings)) {
    app.connectMicroservice({
      strategy: new TransportServer(location, options.log.child({ location: location.name })),
    });
  }
  const server = adapter.getInstance<FastifyInstance>();
  serveHealth(server, database);
  await serveApiDocs(app, server, options.assetsDirectory);
  await serveConsole(server, options.assetsDirectory);
  return app;
}
