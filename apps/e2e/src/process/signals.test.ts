import { waitFor } from '@weir/testing';
import { copyFileSync, renameSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Agent, request } from 'undici';
import { Lab, statusOf } from '../harness';
import { dataPlaneDefaults } from '../harness/lab';
import { makeCertificate, namesServed, tlsSettings } from './test/certificates';
import { inTerminal } from './test/terminal';

const lab = new Lab();
afterEach(() => lab.close());

function quotaFile(upstream, limit, file = join(lab.directory(), 'shop.yaml')) {
  writeFileSync(
    file,
    `service: shop\nupstream: ${upstream.url}\nrules: [{ name: all, by: ip, limit: ${limit} }]`,
  );
  return file;
}

/** An upstream that answers a request for /slow only when the test ends `held.response`. */
async function slowUpstream() {
  const held = {};
  const upstream = await lab.upstream(({ url }, response) =>
    url === '/slow' ? (held.response = response) : response.end(),
  );
  return { upstream, held };
}

const workerPids = (log) => [...log.matchAll(/"workerPid":(\d+)/g)].map((match) => Number(match[1]));
const timesLogged = (node, text) => node.process.stderr.split(text).length - 1;

describe.each([1, 2])('a node of %i worker(s)', (workers) => {
  const settings = async () =>
    workers === 1 ? {} : { WEIR_WORKERS: workers, REDIS_URL: (await lab.redis()).url };

  test('reloads on SIGHUP, follows its certificate unasked, and loses no request', async () => {
    const { upstream, held } = await slowUpstream();
    const config = quotaFile(upstream, '100/hour');
    const root = lab.directory();
    const live = join(root, 'live');
    symlinkSync(makeCertificate(join(root, 'first'), 'first'), live);
    const node = await lab.dataPlane({ ...(await settings()), ...tlsSettings(live) }, { config });
    await waitFor('all workers', () => timesLogged(node, 'The data plane is listening'));
    const serves = (name) => waitFor(name, async () => (await namesServed(node.proxyUrl)) === name);
    const dispatcher = new Agent({ connect: { rejectUnauthorized: false } });
    const slow = request(`${node.proxyUrl.replace('http', 'https')}/slow`, { dispatcher });
    await waitFor('the request to reach the upstream', () => held.response);

    // Nothing has changed, so only the signal can cause these reads.
    for (const pid of [node.process.child.pid, ...workerPids(node.process.stderr)])
      process.kill(pid, 'SIGHUP');
    await waitFor('both reads', () =>
      ['Read the config', 'Read the certificate'].every((line) => timesLogged(node, line) === 2),
    );
    quotaFile(upstream, '200/hour', config);
    makeCertificate(live, 'second');
    node.process.signal('SIGHUP');
    await node.runs('default/shop', 2);
    await serves('second');

    symlinkSync(makeCertificate(join(root, 'third'), 'third'), `${live}.new`);
    renameSync(`${live}.new`, live);
    await serves('third');

    const fourth = makeCertificate(join(root, 'fourth'), 'fourth', 'ed25519');
    copyFileSync(join(fourth, 'cert.pem'), join(live, 'cert.pem'));
    await waitFor('the complaint', () => timesLogged(node, 'the last good pair stays'));
    expect(await namesServed(node.proxyUrl)).toBe('third');
    copyFileSync(join(fourth, 'key.pem'), join(live, 'key.pem'));
    await serves('fourth');

    held.response.end('finished');
    expect(await (await slow).body.text()).toBe('finished');
    expect(timesLogged(node, 'A worker ended')).toBe(0);
    await dispatcher.close();
  });

  test('drains and exits 0 when its terminal is closed', async () => {
    const { upstream, held } = await slowUpstream();
    const all = { ...(await dataPlaneDefaults()), ...(await settings()), WEIR_DATA_DIR: lab.directory() };
    const terminal = await inTerminal(lab, `data-plane --config ${quotaFile(upstream, '9/hour')}`, all);
    await terminal.window.until('the start', () =>
      terminal.window.output.includes('data plane is listening'),
    );
    process.kill(terminal.pid, 'SIGHUP');
    await terminal.window.until('a reload', () => terminal.window.output.includes('Reloading'));
    const slow = fetch(`http://127.0.0.1:${all.WEIR_PROXY_PORT}/slow`);
    await waitFor('the request to reach the upstream', () => held.response);

    await terminal.window.stop('SIGKILL');
    await waitFor(
      'not ready',
      async () => (await statusOf(`http://127.0.0.1:${all.WEIR_CHECK_PORT}/readyz`)) === 503,
    );
    held.response.end('finished');
    expect(await (await slow).text()).toBe('finished');
    expect(await terminal.exitCode()).toBe(0);
  });
});

test('under nohup a node outlives its terminal', async () => {
  const upstream = await lab.upstream();
  const config = quotaFile(upstream, '9/hour');
  const all = { ...(await dataPlaneDefaults()), WEIR_DATA_DIR: lab.directory() };
  const terminal = await inTerminal(lab, `data-plane --config ${config}`, all, 'nohup');
  const limit = async () =>
    (await fetch(`http://127.0.0.1:${all.WEIR_PROXY_PORT}`)).headers.get('x-ratelimit-limit');
  await waitFor('the start', limit);
  await terminal.window.stop('SIGKILL');
  quotaFile(upstream, '20/hour', config);
  await waitFor('the new limit', async () => (await limit()) === '20');
  process.kill(terminal.pid, 'SIGTERM');
  expect(await terminal.exitCode()).toBe(0);
});

test('a control plane outlives SIGHUP', async () => {
  const plane = await lab.controlPlane({ DATABASE_URL: await (await lab.postgres()).createDatabase() });
  plane.process.signal('SIGHUP');
  await plane.process.until('its answer', () => plane.process.stderr.includes('nothing to reload'));
  expect(await statusOf(`${plane.url}/readyz`)).toBe(200);
});
