import { TestProcess } from '@weir/testing';
import { resolve } from 'node:path';

export type Settings = Record<string, string | number | undefined>;

// The package check names an installed copy.
export const executable: string =
  process.env.WEIR_EXECUTABLE ?? resolve(__dirname, '../../../../dist/weir.mjs');

/** This process's environment with `settings`, and none of the developer's own. */
export function environmentWith(settings: Settings): NodeJS.ProcessEnv {
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^(WEIR_|DATABASE_URL$|REDIS_URL$)/.test(name),
  );
  const given = Object.entries(settings).map(([name, value]) => [name, value?.toString()] as const);
  return Object.fromEntries([...inherited, ...given]);
}

/** Starts the built executable. */
export function spawnWeir(args: readonly string[], settings: Settings = {}): TestProcess {
  return new TestProcess(process.execPath, [executable, ...args], { env: environmentWith(settings) });
}

/** Runs a command to its end. */
export async function runWeir(
  args: readonly string[],
  settings: Settings = {},
  input: string | Uint8Array = '',
): Promise<{ code: number | null; stdout: string; stderr: string }> {
  const weir = spawnWeir(args, settings);
  // A command that doesn't read its input may close it first.
  weir.child.stdin?.on('error', () => {}).end(input);
  return { code: await weir.exited, stdout: weir.stdout, stderr: weir.stderr };
}
