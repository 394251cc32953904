// `npm run dev`: the demo, rebuilt and restarted on every change, and the console with hot reloading.
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { watch } from 'node:fs';
import './prepare.mjs';
import { toolEnvironment } from './steps.mjs';

const DEBOUNCE_MS = 200;
/** @type {import('node:child_process').SpawnOptions} */
const options = { stdio: 'inherit', env: toolEnvironment };
const startWeir = () => spawn(process.execPath, ['dist/weir.mjs', 'up', '--demo'], options);

const vite = spawn('vite', ['apps/console', '--clearScreen', 'false'], options);
let weir = startWeir();

async function restart() {
  // A running Weir loads chunks on demand, so it stops before they are replaced.
  if (weir.kill()) await once(weir, 'exit');
  if (spawnSync('nx', ['build', 'cli'], options).status === 0) weir = startWeir();
}

let restarts = Promise.resolve();
let timer;
for (const folder of ['apps/cli', 'apps/control-plane', 'apps/data-plane', 'libs', 'prisma']) {
  watch(folder, { recursive: true }, (_, file) => {
    if (/generated|\.test\.ts$/.test(file ?? '')) return;
    clearTimeout(timer);
    timer = setTimeout(() => (restarts = restarts.then(restart)), DEBOUNCE_MS);
  });
}

for (const signal of ['SIGINT', 'SIGTERM']) {
  process.on(signal, () => {
    vite.kill();
    weir.kill();
    process.exit(0);
  });
}
