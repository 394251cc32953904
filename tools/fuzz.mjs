// `npm run fuzz [-- SEED]`: the HTTP parser's differential test in its long form.
import { randomInt } from 'node:crypto';
import { fail, installPackages, step, toolEnvironment } from './steps.mjs';

const seed = process.argv[2] ?? String(randomInt(1e9));
if (!/^\d{1,9}$/.test(seed)) fail('The seed must be a whole number of up to nine digits.');

installPackages();
toolEnvironment.FUZZ_SEED = seed;
toolEnvironment.FUZZ_RUNS ??= '10000';
step(`Fuzzing. Again: npm run fuzz -- ${seed}`, 'jest --runInBand libs/http/src/differential.test.ts');
