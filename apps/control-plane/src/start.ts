import type { INestApplication } from '@nestjs/common';
import { defaultTenant } from '@weir/contracts';
import type { QuotaDocument } from '@weir/policy';
import { checkTopology } from '@weir/redis';
import { listen } from '@weir/runtime';
import type { FastifyInstance } from 'fastify';
import { countAdmins, issueLink } from './auth/issue-link';
import { createApp } from './create-app';
import { Database } from './database/database';
import type { ControlPlaneOptions } from './options';
import { locationsOf } from './publishing/settings';
import { consoleUrl, readControlPlaneSettings } from './settings';
import { ConfigReader } from './versions/config-reader';
import { ReleasesService } from './versions/releases.service';

export interface ControlPlane {
  url: string;
  /** The one-time link that creates the first admin, while there is none. */
  setupLink?: string;
  /** Publishes a sample in the tenant `default`, unless the database has ever held it, or any service but samples. */
  publishIfEmpty(document: QuotaDocument): Promise<boolean>;
  close(): Promise<void>;
}

export async function startControlPlane(options: ControlPlaneOptions): Promise<ControlPlane> {
  const settings = readControlPlaneSettings(options.environment);
  await Promise.all(
    locationsOf(settings).map(({ name, url }) =>
      checkTopology(url, settings.WEIR_LOCATIONS ? `${name} in WEIR_LOCATIONS` : 'REDIS_URL'),
    ),
  );
  const database = await Database.open(settings, options);
  let app: INestApplication | undefined;
  async function close(): Promise<void> {
    await app?.close();
    await database.close();
  }

  try {
    app = await createApp(options, settings, database);
    await app.init();
    await app.startAllMicroservices();
    const fastify = app.getHttpAdapter().getInstance() as FastifyInstance;
    await fastify.ready();
    await listen(fastify.server, settings.WEIR_HOST, settings.WEIR_PORT, 'WEIR_HOST and WEIR_PORT');
    const url = consoleUrl(settings);
    const setup =
      (await countAdmins(database.client)) === 0
        ? await issueLink(database.client, url, { kind: 'setup' })
        : undefined;
    const configs = app.get(ConfigReader);
    const releases = app.get(ReleasesService);
    return {
      url,
      setupLink: setup?.link,
      publishIfEmpty: async (config) =>
        releases.publishIfEmpty(
          (await configs.read(defaultTenant, { config, service: config.service })).document,
        ),
      close,
    };
  } catch (error) {
    await close();
    throw error;
  }
}
