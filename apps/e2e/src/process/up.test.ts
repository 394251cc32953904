// What `weir up` does when its control plane, or the disk under it, fails.
import { waitFor } from '@weir/testing';
import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, rmSync, statfsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { limitAt, putOnPro, shop } from '../fleet/test/fleet';
import { Lab, statusOf } from '../harness';

const lab = new Lab();
const shared = new Lab();
afterEach(() => lab.close());
afterAll(() => shared.close());

// Making a database takes seconds, so each test starts from a copy of this one.
let seed;
beforeAll(async () => {
  const plane = await shared.controlPlane({});
  await plane.api.publish(shop(5));
  await putOnPro(plane, 'alice');
  await plane.process.stop();
  seed = plane.settings.WEIR_DATA_DIR;
});

function seeded(directory = lab.directory()) {
  cpSync(seed, directory, { recursive: true });
  return { WEIR_DATA_DIR: directory };
}

const childPids = (weir) =>
  [...weir.process.stderr.matchAll(/"controlPlanePid":(\d+)/g)].map(([, pid]) => Number(pid));

/** With these settings, SIGUSR2 puts a process's main thread in an endless loop. */
function hangable() {
  const file = join(lab.directory(), 'hang.cjs');
  writeFileSync(
    file,
    "process.on('SIGUSR2', () => { require('fs').writeSync(2, 'hanging\\n'); for (;;); });",
  );
  return { NODE_OPTIONS: `--require ${file}` };
}

async function hangControlPlane(weir) {
  process.kill(childPids(weir).at(-1), 'SIGUSR2');
  await weir.process.until('the hang', () => weir.process.stderr.includes('hanging'));
}

test('limits hold while the control plane crashes or hangs, and it never outlives weir up', async () => {
  const weir = await lab.up({ ...seeded(), ...hangable() });
  for (const pid of [weir.process.child.pid, ...childPids(weir)]) process.kill(pid, 'SIGHUP');
  await weir.process.until('the reload', () => weir.process.stderr.includes('Reloading'));
  expect(await statusOf(`${weir.url}/readyz`)).toBe(200);
  expect(childPids(weir)).toHaveLength(1);

  process.kill(childPids(weir)[0], 'SIGKILL');
  expect(await limitAt(weir, { user: 'alice' })).toBe(9000);
  await weir.process.until('a replacement', () => childPids(weir).length === 2);
  await weir.api.publish(shop(6));
  expect([await limitAt(weir), await limitAt(weir, { user: 'alice' })]).toEqual([6, 9000]);

  await hangControlPlane(weir);
  expect(await limitAt(weir)).toBe(6);
  // This resolves only once the child, which shares the output pipes, has ended too.
  await weir.process.stop('SIGKILL');

  const next = await lab.up(weir.settings);
  await hangControlPlane(next);
  expect(await limitAt(next)).toBe(6);
  expect(await next.process.stop()).toBe(0);
});

const diskFull = {
  status: 507,
  body: { code: 'disk-full', detail: expect.stringContaining('disk is full') },
};
const putRecords = (weir, prefix, length = 1) =>
  weir.api.call('PUT', '/tenants/default/callers', {
    items: Array.from({ length }, (_, n) => ({ caller: `user:${prefix}-${n}`, plan: 'pro' })),
  });
const untilSaved = (weir, prefix) =>
  waitFor('room', async () => (await putRecords(weir, prefix)).status === 200);
const limitsOf = (weir, ...users) => Promise.all(users.map((user) => limitAt(weir, { user })));

(process.platform === 'linux' ? test : test.skip)(
  'a commit that cannot be written is not acknowledged',
  async () => {
    const weir = await lab.up({ ...seeded(), WEIR_USAGE: 'off' });
    const limitFileSize = (bytes) =>
      execFileSync('prlimit', [`--pid=${childPids(weir)[0]}`, `--fsize=${bytes}:`]);
    // After this the tables have pages with room, so the next change writes nothing before its commit.
    await untilSaved(weir, 'before');
    limitFileSize(0);
    expect(await putRecords(weir, 'refused')).toMatchObject(diskFull);
    expect(await weir.api.call('GET', '/tenants/default/callers')).toMatchObject(diskFull);
    expect(await limitsOf(weir, 'before-0', 'refused-0')).toEqual([9000, 5]);

    limitFileSize('unlimited');
    await untilSaved(weir, 'after');
    const { items } = await weir.api.must('GET', '/tenants/default/callers');
    expect(items.map(({ caller }) => caller).sort()).toEqual(['user:after-0', 'user:alice', 'user:before-0']);
    expect(childPids(weir)).toHaveLength(1);
    expect(await weir.process.stop()).toBe(0);
  },
);

function mountSmallDisk(directory) {
  const mounted = spawnSync('mount', ['-t', 'tmpfs', '-o', 'size=160m', 'tmpfs', directory]).status === 0;
  return mounted ? { stop: () => execFileSync('umount', ['--lazy', directory]) } : undefined;
}

const probe = mountSmallDisk(shared.directory());
probe?.stop();

// Only root may mount. The test above covers the same code for other users.
(probe ? test : test.skip)(
  'on a full disk changes get 507, and limits hold, also over a restart',
  async () => {
    const disk = lab.directory();
    lab.adopt(mountSmallDisk(disk));
    const filler = join(disk, 'filler');
    function fillDisk() {
      const { bavail, bsize } = statfsSync(disk);
      writeFileSync(filler, Buffer.alloc(bavail * bsize), { flag: 'a' });
    }
    const weir = await lab.up(seeded(join(disk, 'data')));
    fillDisk();
    expect(await putRecords(weir, 'refused', 2000)).toMatchObject(diskFull);
    expect(await putRecords(weir, 'refused')).toMatchObject(diskFull);
    expect((await weir.api.must('GET', '/tenants/default/callers')).items).toHaveLength(1);
    expect(await weir.process.stop()).toBe(0);

    fillDisk();
    const next = await lab.up(weir.settings);
    expect(await limitsOf(next, 'alice', 'refused-0')).toEqual([9000, 5]);
    rmSync(filler);
    await untilSaved(next, 'after');
    expect(await limitsOf(next, 'after-0')).toEqual([9000]);
  },
);
