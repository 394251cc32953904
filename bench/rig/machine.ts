import { execFileSync, spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { totalmem } from 'node:os';
import { ensure } from './run';

function statusOf(pid: number, field: string): string {
  return RegExp(`^${field}:\\s*(\\S+)`, 'm').exec(readFileSync(`/proc/${pid}/status`, 'utf8'))![1]!;
}

const cores = statusOf(process.pid, 'Cpus_allowed_list')
  .split(',')
  .flatMap((range) => {
    const [first = 0, last = first] = range.split('-').map(Number);
    return Array.from({ length: last - first + 1 }, (_, index) => first + index);
  });

function pin(pid: number, core: number | undefined): void {
  ensure(cores.length >= 2, 'the benchmark needs two cores');
  execFileSync('taskset', ['--all-tasks', '--cpu-list', '--pid', String(core), String(pid)]);
}

/** Whatever the process starts afterwards runs there too. */
export function pinToLoadCore(pid: number): void {
  pin(pid, cores.at(-1));
}

export function pinToContenderCore(pid: number | undefined): number {
  pin(pid!, cores[0]);
  return pid!;
}

/** Time on a core so far, in the kernel too, over all threads. */
export function cpuMicroseconds(pid: number): number {
  return readdirSync(`/proc/${pid}/task`)
    .map((thread) => parseInt(readFileSync(`/proc/${pid}/task/${thread}/schedstat`, 'utf8')) / 1000)
    .reduce((sum, time) => sum + time, 0);
}

/** Resident memory: now, or the most so far. */
export function megabytesOf(pid: number, when: 'now' | 'peak' = 'now'): number {
  return Number(statusOf(pid, when === 'now' ? 'VmRSS' : 'VmHWM')) / 1024;
}

function printedBy(commandLine: string, pattern: RegExp): string {
  const { stdout } = spawnSync(`PATH="$PATH:/usr/sbin" LC_ALL=C ${commandLine} 2>&1`, { shell: true });
  return pattern.exec(stdout.toString())?.[1] ?? 'unknown';
}

export function describeMachine(): string {
  return [
    `${cores.length} cores of ${printedBy('lscpu', /Model name:\s*(.+)/)} (${process.arch})`,
    `${Math.round(totalmem() / 2 ** 30)} GB`,
    `Node ${process.versions.node}`,
    `Redis ${printedBy('redis-server --version', /v=(\S+)/)}`,
    `nginx ${printedBy('nginx -v', /nginx\/(\S+)/)}`,
    `HAProxy ${printedBy('haproxy -v', /version ([\d.]+)/)}`,
  ].join(', ');
}
