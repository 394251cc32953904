import { counted, replayLog } from '@weir/insight';
import { isUnderQuota, type ServicePolicy } from '@weir/policy';
import { commonSettings, messageOf, readSettings, requireQuotaFiles, UserError } from '@weir/runtime';
import { open } from 'node:fs/promises';
import { z } from 'zod';
import { note, print } from '../remote/output';
import { formatReplay } from './format';
import { ProgressBar } from './progress-bar';

/** Higher than for an upload, since this process needs its memory for nothing else. */
const MAX_COUNTERS = 1_000_000;

export interface ReplayFlags {
  against?: string;
  service?: string;
  location?: string;
  json?: boolean;
}

export async function replay(file: string, log: string, flags: ReplayFlags): Promise<void> {
  const policies = await policiesIn(file, flags.service);
  const against = flags.against === undefined ? undefined : await policiesIn(flags.against, flags.service);
  const trustedProxies = readSettings(z.object(commonSettings), process.env).WEIR_TRUSTED_PROXIES;
  const bar = new ProgressBar();
  const result = await replayLog(bytesOf(log, bar), {
    policies,
    against,
    trustedProxies,
    location: flags.location,
    maxCounters: MAX_COUNTERS,
    onProgress: (done, total) => bar.show('Replaying', done, total, counted(done, 'request')),
  }).finally(() => bar.clear());
  print(flags, result, formatReplay(result, file, flags.against));
  // Also on stderr, so that the user of a script that reads only the numbers sees them.
  if (flags.json) result.notes.forEach(note);
}

/** A chosen service takes every line, whatever its host. */
async function policiesIn(file: string, name: string | undefined): Promise<ServicePolicy[]> {
  const policies = (await requireQuotaFiles(file)).map(({ policy }) => policy);
  if (name === undefined) return policies;
  const chosen = policies.find(({ service }) => service === name);
  if (!chosen) {
    throw new UserError(
      `${file} has no service "${name}". It has ${policies.map(({ service }) => service).join(', ')}.`,
    );
  }
  return [{ ...chosen, hosts: [] }, ...policies.filter((quota) => isUnderQuota(chosen, quota))];
}

async function* bytesOf(log: string, bar: ProgressBar): AsyncGenerator<Buffer> {
  try {
    const file = log === '-' ? undefined : await open(log);
    const size = (await file?.stat())?.size;
    let read = 0;
    for await (const chunk of (file?.createReadStream() ?? process.stdin) as AsyncIterable<Buffer>) {
      read += chunk.length;
      bar.show('Reading  ', read, size, `${Math.round(read / 2 ** 20)} MB`);
      yield chunk;
    }
  } catch (error) {
    throw new UserError(`The log ${log} cannot be read: ${messageOf(error)}`);
  }
}
