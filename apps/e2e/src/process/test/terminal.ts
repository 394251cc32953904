import { TestProcess, waitFor } from '@weir/testing';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Lab } from '../../harness';
import { environmentWith, executable, type Settings } from '../../harness/weir';

export interface Terminal {
  /** Holds the pseudo-terminal, and has all that was written to it. Killing it closes the terminal. */
  window: TestProcess;
  /** Weir's first process. */
  pid: number;
  exitCode(): Promise<number>;
}

/** Runs Weir in a shell on a real pseudo-terminal. */
export async function inTerminal(
  lab: Lab,
  args: string,
  settings: Settings,
  launcher = '',
): Promise<Terminal> {
  const cwd = lab.directory();
  const read = async (name: string): Promise<number> => {
    const file = join(cwd, name);
    await waitFor(`Weir's ${name}`, () => existsSync(file) && readFileSync(file, 'utf8').endsWith('\n'));
    return Number(readFileSync(file, 'utf8'));
  };
  // The outer shell dies with the terminal, which sends SIGHUP to its group. The subshell lives to note the exit.
  const weir = `${launcher} "${process.execPath}" "${executable}" ${args}`;
  const line = `(trap '' HUP; ${weir} & echo $! > pid; wait $!; echo $? > code) & wait`;
  const scriptArgs =
    process.platform === 'darwin' ? ['-q', '/dev/null', 'sh', '-c', line] : ['-qfc', line, '/dev/null'];
  const env = { ...environmentWith(settings), SHELL: '/bin/sh' };
  const window = lab.adopt(new TestProcess('script', scriptArgs, { cwd, env }));
  const pid = await read('pid');
  lab.adopt({ stop: () => isAlive(pid) && process.kill(pid, 'SIGKILL') });
  return { window, pid, exitCode: () => read('code') };
}

export function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
