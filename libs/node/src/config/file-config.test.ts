import { createLogger } from '@weir/runtime';
import { scratchDirectory } from '@weir/testing';
import { appendFileSync, mkdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ConfigWatcher } from './file-config';

const log = createLogger('test', { WEIR_LOG_LEVEL: 'silent' });
const rule = (name, limit) => `  - { name: ${name}, by: ip, limit: ${limit} }\n`;
const quota = (service, limit) => `service: ${service}\nrules:\n${rule('all', limit)}`;

let directory;
let file;
beforeEach(() => {
  directory = scratchDirectory();
  file = join(directory.path, 'shop.yaml');
  writeFileSync(file, quota('shop', '5/min'));
});
afterEach(() => directory.remove());

const running = ({ current }) =>
  current.services.map(
    ({ version, policy }) =>
      `${policy.service} v${version}: ${policy.rules.map((it) => it.limits[0].amount)}`,
  );

async function settle(watcher) {
  for (let polls = 0; polls < 4; polls++) await watcher.poll();
}

test('a file that is still being written is read only once it settles', async () => {
  const watcher = await ConfigWatcher.open(file, log);
  writeFileSync(file, quota('shop', '6/min'));
  await watcher.poll();
  await watcher.poll();
  appendFileSync(file, rule('second', '7/min'));
  await watcher.poll();
  await watcher.poll();
  expect(running(watcher)).toEqual(['shop v1: 5']);
  await settle(watcher);
  expect(running(watcher)).toEqual(['shop v2: 6,7']);
});

test.each([
  ['broken', () => writeFileSync(file, quota('shop', 'lots'))],
  ['emptied', () => writeFileSync(file, '')],
  ['removed', () => rmSync(file)],
])('a %s file leaves the last good config, and counts once', async (_, spoil) => {
  const watcher = await ConfigWatcher.open(file, log);
  spoil();
  await settle(watcher);
  await settle(watcher);
  expect(running(watcher)).toEqual(['shop v1: 5']);
  expect(watcher.current).toMatchObject({ broken: true, failures: 1 });

  writeFileSync(file, quota('shop', '9/min'));
  await settle(watcher);
  expect(running(watcher)).toEqual(['shop v2: 9']);
  expect(watcher.current.broken).toBe(false);
});

test('in a folder, files come and go, and an untouched service keeps its version', async () => {
  const watcher = await ConfigWatcher.open(directory.path, log);
  writeFileSync(join(directory.path, 'blog.yaml'), quota('blog', '2/min'));
  await settle(watcher);
  expect(running(watcher)).toEqual(['blog v1: 2', 'shop v1: 5']);
  rmSync(file);
  await settle(watcher);
  expect(running(watcher)).toEqual(['blog v1: 2']);
});

test.each(['the folder', 'a file in it'])(
  "a ConfigMap's symlink swap is seen when following %s",
  async (what) => {
    const mount = (name) => join(directory.path, 'mount', name);
    function update(revision, limit) {
      mkdirSync(mount(`..${revision}`), { recursive: true });
      writeFileSync(mount(`..${revision}/shop.yaml`), quota('shop', limit));
      symlinkSync(`..${revision}`, mount('..data_tmp'));
      renameSync(mount('..data_tmp'), mount('..data'));
    }
    update(1, '5/min');
    symlinkSync('..data/shop.yaml', mount('shop.yaml'));
    const watcher = await ConfigWatcher.open(mount(what === 'the folder' ? '' : 'shop.yaml'), log);
    update(2, '8/min');
    await settle(watcher);
    expect(running(watcher)).toEqual(['shop v2: 8']);
  },
);
