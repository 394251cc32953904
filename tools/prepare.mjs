// Makes a fresh clone runnable: before `npm start`, `npm pack` and an install from git.
import { existsSync, mkdirSync, realpathSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';
import { installPackages, step } from './steps.mjs';

installPackages();
step('Building', 'npm run -s build >&2');

// In a global install from git, npm links its temporary clone into place, unpacks through that link, and then deletes
// the clone, which leaves nothing installed. Replacing the link with a real folder keeps the unpacked package.
const { npm_config_global, npm_config_global_prefix = '' } = process.env;
const installed = join(npm_config_global_prefix, 'lib/node_modules/weir-limiter');
const isTemporaryClone = /[\\/]git-clone[^\\/]+$/.test(process.cwd());
if (
  npm_config_global &&
  isTemporaryClone &&
  existsSync(installed) &&
  realpathSync(installed) === process.cwd()
) {
  unlinkSync(installed);
  mkdirSync(installed);
}
