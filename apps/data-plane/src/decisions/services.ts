import { unescape } from 'node:querystring';
import type { Engine, Service } from '@weir/engine';
import { problem, type Answer } from '@weir/http';
import { unconfigured } from '@weir/node';

export function unknownService(name: string): string {
  return `No live service is named ${JSON.stringify(name.slice(0, 200))}. Write "tenant/name", or "name" in the tenant default.`;
}

export function serviceInPath(engine: Engine, name: string): Service | undefined {
  return engine.service(name) ?? engine.service(unescape(name).replace(/\/$/, ''));
}

export function missingService(engine: Engine, name: string): Answer {
  return engine.isConfigured() ? problem(404, unknownService(name)) : unconfigured;
}
