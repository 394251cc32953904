// Gets a fresh clone ready for `npm run bench`.
import { fail, installPackages, step } from '../tools/steps.mjs';
import { installPrograms } from '../tools/system-programs.mjs';

if (process.platform !== 'linux')
  fail('The benchmark needs Linux: it pins processes to cores and reads /proc.');
installPackages();
installPackages('bench');
installPrograms('postgres', 'redis', 'nginx', 'nginx-lua', 'haproxy', 'openssl', 'wrk');
step('Building', 'npm run -s build >&2');
