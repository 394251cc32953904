import type { QuotaDocument } from '@weir/policy';
import {
  commonSettings,
  listen,
  localUrl,
  messageOf,
  readSettings,
  UserError,
  type Environment,
} from '@weir/runtime';
import { existsSync } from 'node:fs';
import { mkdir, readFile } from 'node:fs/promises';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { z } from 'zod';

const HOST = '127.0.0.1';

const savedPort = z.object({ format: z.literal(1), port: z.number() });

export function demoQuota(upstream: string): QuotaDocument {
  return {
    service: 'demo',
    pathPrefix: '/demo',
    upstream,
    rules: [{ name: 'hello', match: { methods: ['GET'], path: '/demo/hello' }, by: 'ip', limit: '5/min' }],
  };
}

const greet: RequestListener = (request, response) => {
  response.setHeader('content-type', 'application/json');
  response.end(`${JSON.stringify({ message: 'Hello from the demo API', path: request.url })}\n`);
};

/** Starts the sample API and returns its URL. It reuses its first port, which the stored versions name as their upstream. */
export async function startDemoApi(environment: Environment): Promise<string> {
  const directory = readSettings(z.object(commonSettings), environment).WEIR_DATA_DIR;
  const file = join(directory, 'demo.json');
  const server = createServer(greet);
  const saved = await readPort(file);
  await listen(server, HOST, saved, `the demo API's port in ${file}`);
  const { port } = server.address() as AddressInfo;
  if (port !== saved) {
    await mkdir(directory, { recursive: true });
    await writeFileAtomic(file, JSON.stringify({ format: 1, port }));
  }
  return localUrl(HOST, port);
}

async function readPort(file: string): Promise<number> {
  try {
    return existsSync(file) ? savedPort.parse(JSON.parse(await readFile(file, 'utf8'))).port : 0;
  } catch (error) {
    throw new UserError(`${file} cannot be read: ${messageOf(error)}`);
  }
}
