// An ESLint rule against import cycles. The usual plugins skip `import type`, which ties files together just as much.
import { existsSync, readFileSync, statSync } from 'node:fs';
import { dirname, relative, resolve } from 'node:path';
import ts from 'typescript';

/** The relative imports of a file, of every form. Nx's rule forbids cycles between projects. */
function importsOf(file, text) {
  return ts.preProcessFile(text).importedFiles.flatMap(({ fileName, pos }) => {
    if (!fileName.startsWith('.')) return [];
    const base = resolve(dirname(file), fileName).replace(/\.js$/, '');
    const target = [`${base}.ts`, `${base}.tsx`, resolve(base, 'index.ts')].find((path) => existsSync(path));
    return target ? [{ target, offset: pos }] : [];
  });
}

const savedImports = new Map();

/** An editor keeps ESLint running, so a file is read again once it has changed. */
function savedImportsOf(file) {
  const { mtimeMs } = statSync(file);
  if (savedImports.get(file)?.mtimeMs !== mtimeMs) {
    savedImports.set(file, { mtimeMs, imports: importsOf(file, readFileSync(file, 'utf8')) });
  }
  return savedImports.get(file).imports;
}

/** The shortest chain of imports from one file to another, if there is one. */
function chainOfImports(from, to) {
  const chains = new Map([[from, [from]]]);
  for (const [file, chain] of chains) {
    if (file === to) return chain;
    for (const { target } of savedImportsOf(file)) {
      if (!chains.has(target)) chains.set(target, [...chain, target]);
    }
  }
  return undefined;
}

/** @type {import('eslint').Rule.RuleModule} */
export const noImportCycle = {
  meta: { type: 'problem', schema: [], messages: { cycle: 'Import cycle: {{chain}}' } },
  create: ({ filename, sourceCode, report }) => ({
    Program() {
      for (const { target, offset } of importsOf(filename, sourceCode.text)) {
        const files = chainOfImports(target, filename);
        if (!files) continue;
        const chain = [filename, ...files].map((file) => relative(dirname(filename), file)).join(' → ');
        report({ loc: sourceCode.getLocFromIndex(offset), messageId: 'cycle', data: { chain } });
      }
    },
  }),
};
