import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import type { Lab } from '@weir/e2e';
import { FIRST_CALLER } from '../workloads';
import { ensure } from './run';

export const CONNECTIONS = 64;

export interface Load {
  requests: number;
  /** Answers with a status of 400 or more. */
  refused: number;
  seconds: number;
  p50Ms: number;
  p99Ms: number;
}

/** Keeps every connection busy. Each run goes on with the caller after the last one's. */
export class Wrk {
  sent = 0;
  private readonly file: string;

  constructor(
    lab: Lab,
    private readonly url: string,
    requests: string[],
    private readonly callers: number,
    private readonly skewed: boolean = false,
  ) {
    this.file = join(lab.directory(), 'requests');
    writeFileSync(this.file, requests.join('\f'));
  }

  async run(seconds: number): Promise<Load> {
    const options = [
      '-t1',
      `-c${CONNECTIONS}`,
      `-d${seconds}s`,
      '--timeout=1m',
      '-s',
      join(__dirname, 'wrk.lua'),
    ];
    const forScript = [this.file, this.callers, FIRST_CALLER, this.sent, this.skewed].map(String);
    const { stdout } = await promisify(execFile)('wrk', [...options, this.url, '--', ...forScript]);
    const load = JSON.parse(stdout.slice(stdout.indexOf('{'))) as Load & { broken: number };
    ensure(load.requests > 0 && load.broken === 0, `connections failed:\n${stdout}`);
    this.sent += load.requests;
    return load;
  }
}
