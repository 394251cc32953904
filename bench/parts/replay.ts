import { appendFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { runWeir } from '@weir/e2e';
import { figure, rough } from '../rig/report';
import { ensure, type Run } from '../rig/run';

const LINES_A_SECOND = 1000;
const ADDRESSES = 10_000;

function logOfSecond(second: number): string {
  const time = new Date(second * 1000).toISOString().slice(11, 19);
  return Array.from({ length: LINES_A_SECOND }, (_, index) => {
    const caller = (second * LINES_A_SECOND + index) % ADDRESSES;
    const request = `"GET /v1/items/${index} HTTP/1.1" 200 512 "-" "Mozilla/5.0 (X11; Linux x86_64)"`;
    return `10.0.${caller >> 8}.${caller & 255} - - [01/Mar/2030:${time} +0000] ${request}\n`;
  }).join('');
}

export async function replay({ lab, report, effort }: Run): Promise<void> {
  const lines = 1_000_000 * effort.size;
  const directory = lab.directory();
  const [quotas, log] = [join(directory, 'api.json'), join(directory, 'access.log')];
  const rules = [{ name: 'items', match: { path: '/v1/items/*' }, by: 'ip', limit: '3/min' }];
  writeFileSync(quotas, JSON.stringify({ service: 'api', rules }));
  for (let second = 0; second < lines / LINES_A_SECOND; second++) appendFileSync(log, logOfSecond(second));

  const startedAt = performance.now();
  const { code, stdout, stderr } = await runWeir(['replay', quotas, log, '--json']);
  const seconds = (performance.now() - startedAt) / 1000;
  ensure(code === 0, stderr);
  const { requests, refused } = JSON.parse(stdout) as { requests: number; refused: number };
  ensure(requests === lines && refused > 0, `replay refused ${refused} of ${requests} requests`);
  report.section(
    'Replay',
    `\`weir replay\` reads ${rough(lines / seconds)} lines a second on one core, from a combined log of ${figure(lines)} lines.`,
  );
}
