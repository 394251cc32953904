// Runs the recipes that the docs ship, on free ports.
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join, resolve } from 'node:path';
import { freePort, scratchDirectory, startNginx, TestProcess } from '@weir/testing';

export const deployFile = (path) => readFileSync(resolve(__dirname, '../../../../../deploy', path), 'utf8');

async function startCaddy(configFor) {
  const port = await freePort();
  const directory = scratchDirectory();
  const file = join(directory.path, 'Caddyfile');
  writeFileSync(file, `{\n\tadmin off\n}\n\n${configFor(port)}`);
  const env = { PATH: process.env.PATH, HOME: directory.path };
  const caddy = new TestProcess('caddy', ['run', '--config', file], { env });
  await caddy.until('Caddy is ready', () => caddy.output.includes('serving initial configuration'));
  return { port, stop: () => caddy.stop('SIGKILL').then(directory.remove) };
}

/** The application behind the gateway answers with the status in `?status=`. */
async function behind(start, recipe, node) {
  const received = [];
  const targets = [];
  const application = createServer(async (request, response) => {
    targets.push(request.url);
    received.push(Buffer.concat(await request.toArray()).toString());
    response.writeHead(Number(/status=(\d+)/.exec(request.url)?.[1] ?? 200)).end('from the application');
  });
  await once(application.listen(0, '127.0.0.1'), 'listening');
  const gateway = await start((port) => {
    const ports = { 8000: port, 8081: node.port, 9000: application.address().port };
    return recipe.replace(/:(8000|8081|9000)\b/g, (_, shipped) => `:${ports[shipped]}`);
  });
  return {
    port: gateway.port,
    received,
    targets,
    async stop() {
      await gateway.stop();
      await once(application.close(), 'close');
    },
  };
}

export const behindNginx = (node, edit = (config) => config) =>
  behind(startNginx, edit(deployFile('gateways/nginx.conf')), node);

export const behindCaddy = (node, edit = (config) => config) =>
  behind(startCaddy, edit(deployFile('gateways/Caddyfile')), node);
