import { build } from 'esbuild';
import { join } from 'node:path';
import type { Lab } from '@weir/e2e';

/**
 * The executable exports no library, so programs that call one are bundled here the way that it is.
 * Takes paths from the repository's root, and returns those of the built programs.
 */
export async function bundle(lab: Lab, ...entries: string[]): Promise<string[]> {
  const outdir = lab.directory();
  await build({
    entryPoints: entries.map((entry, index) => ({ in: join(__dirname, '../..', entry), out: String(index) })),
    outdir,
    outExtension: { '.js': '.mjs' },
    bundle: true,
    format: 'esm',
    platform: 'node',
    target: 'node20.19',
    loader: { '.lua': 'text' },
    banner: { js: "const require = (await import('node:module')).createRequire(import.meta.url);" },
  });
  return entries.map((_, index) => join(outdir, `${index}.mjs`));
}
