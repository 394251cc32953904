// Installs Weir outside the checkout, from the named sources (tarball, git), and tests `weir up` on each.
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { step, toolEnvironment } from './steps.mjs';

const sources = {
  tarball(folder) {
    step('Packing', `npm pack --silent --pack-destination "${folder}"`);
    return join(folder, readdirSync(folder)[0]);
  },
  // The last commit, not the working tree.
  git: () => `git+${pathToFileURL(process.cwd()).href}`,
};

for (const source of process.argv.slice(2)) {
  const folder = mkdtempSync(join(tmpdir(), 'weir-package-'));
  process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
  step(
    `Installing from ${source}`,
    `npm install --global --engine-strict --prefix "${folder}" "${sources[source](folder)}"`,
  );
  step('Its SBOM', `node tools/check-sbom.mjs "${join(folder, 'lib/node_modules/weir-limiter')}"`);
  toolEnvironment.WEIR_EXECUTABLE = join(folder, 'bin/weir');
  step(`weir up, installed from ${source}`, 'jest apps/e2e/src/up.test.ts');
}
