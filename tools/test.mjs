// `npm test`: every check, from a fresh clone.
import { installPackages, step } from './steps.mjs';
import { installPrograms } from './system-programs.mjs';

installPackages();
installPrograms('postgres', 'redis', 'nginx', 'openssl', 'curl', 'script', 'chromium');
step('Build', 'npm run -s build');
step('ESLint', 'npm run -s lint');
step('Formatting', 'prettier --check --log-level warn .');
step('Types', 'npm run -s typecheck');
step('Migration drift', 'npm run -s migration:check');
step('Jest', 'jest');
step('Playwright', 'playwright test');
step('Package', 'node tools/check-package.mjs tarball');
