// `npm run chaos [-- SEED]`: the fault suite in its long form, and what it measured.
import { randomInt } from 'node:crypto';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { fail, installPackages, step, toolEnvironment } from './steps.mjs';
import { installPrograms } from './system-programs.mjs';

const FIGURES = 'test-results/chaos.jsonl';

if (process.platform !== 'linux') fail('The long form needs Linux: it reads /proc.');

const seed = process.argv[2] ?? String(randomInt(1e9));
if (!/^\d{1,9}$/.test(seed)) fail('The seed must be a whole number of up to nine digits.');

function printFigures() {
  const rows = readFileSync(FIGURES, 'utf8')
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));
  const lines = [
    '| Fault | Requests | Failed | p50 | p99 | Slowest | Stolen | Also |',
    '|---|--:|--:|--:|--:|--:|--:|---|',
  ];
  for (const cells of rows.sort()) lines.push(`| ${cells.join(' | ')} |`);
  console.log(
    `\n${lines.join('\n')}\n\nTimes are in ms, with the bare server's in brackets. Stolen is the processor time that the machine's host took.\nAgain: npm run chaos -- ${seed}`,
  );
}

installPackages();
installPrograms('postgres', 'redis', 'nginx', 'openssl');
step('Build', 'npm run -s build');

mkdirSync('test-results', { recursive: true });
writeFileSync(FIGURES, '');
toolEnvironment.CHAOS_FIGURES = FIGURES;
// The figures are printed after a failed run too.
process.on('exit', printFigures);
step('Faults', `jest --runInBand --randomize --seed ${seed} apps/e2e/src/faults`);
