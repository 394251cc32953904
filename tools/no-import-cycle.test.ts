import { Linter } from 'eslint';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { parser } from 'typescript-eslint';
import { noImportCycle } from './no-import-cycle.mjs';

/** What the rule says about a.ts. */
function lint(files) {
  const folder = mkdtempSync(join(tmpdir(), 'weir-cycle-'));
  try {
    for (const [name, text] of Object.entries<string>(files)) {
      mkdirSync(dirname(join(folder, name)), { recursive: true });
      writeFileSync(join(folder, name), text);
    }
    const config = {
      files: ['*.ts'],
      languageOptions: { parser },
      plugins: { weir: { rules: { cycle: noImportCycle } } },
      rules: { 'weir/cycle': 'error' },
    };
    return new Linter({ cwd: folder })
      .verify(files['a.ts'], config, join(folder, 'a.ts'))
      .map(({ line, message }) => `${line}: ${message}`);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

test.each([
  "import { a } from '../a';",
  "import type { A } from '../a';",
  "import { type A } from '../a';",
  "export type * from '../a';",
  "export type { A } from '../a';",
  "type B = import('../a').A;",
  "const load = () => import('../a');",
])('a cycle that is closed by %s is reported', (closing) => {
  const files = {
    'a.ts': "// A comment\nimport type { B } from './b';",
    'b/index.ts': "export type * from './c';",
    'b/c.ts': closing,
  };
  expect(lint(files)).toEqual(['2: Import cycle: a.ts → b/index.ts → b/c.ts → a.ts']);
});

test('a shared import is no cycle, and one further down is left to its own files', () => {
  const files = {
    'a.ts': "import './b'; import './c';",
    'b.ts': "import './c'; // import './a';",
    'c.ts': "import './b';",
  };
  expect(lint(files)).toEqual([]);
});
