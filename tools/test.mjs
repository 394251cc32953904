// `npm test`: every check, from a fresh clone.
import { installPackages, step } from './steps.mjs';
import { installPrograms } from './system-programs.mjs';

installPackages();
installPrograms(
  'postgres',
  'redis',
  'nginx',
  'haproxy',
  'caddy',
  'promtool',
  'openssl',
  'curl',
  'script',
  'chromium',
);
step('Build', 'npm run -s build');
step('Projects', 'node tools/check-projects.mjs');
step('ESLint and types', 'nx run-many --targets lint typecheck --output-style static');
step('Formatting', 'prettier --check --log-level warn .');
step('Migration drift', 'npm run -s migration:check');
// Tests also depend on the clock and the machine, which no cache key holds, so here they always run.
const afresh = '--skip-nx-cache --exclude-task-dependencies --output-style stream-without-prefixes';
step('Jest', `nx run-many --targets test ${afresh}`);
step('Playwright', `nx run-many --targets test-browser ${afresh}`);
step('Package', 'node tools/check-package.mjs tarball');
