// `check` fails when prisma/*.prisma and the migrations disagree. `write NAME` saves the difference as a migration.
// Prisma's own `migrate` downloads a native engine; this uses its WebAssembly build on an in-memory Postgres.
import { PGlite } from '@electric-sql/pglite';
import { bindMigrationAwareSqlAdapterFactory } from '@prisma/driver-adapter-utils';
import * as bindings from '@prisma/schema-engine-wasm/schema_engine_bg';
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { PrismaPGlite } from 'pglite-prisma-adapter';

async function startEngine(database, files) {
  const wasm = new URL('schema_engine_bg.wasm', import.meta.resolve('@prisma/schema-engine-wasm'));
  const { instance } = await WebAssembly.instantiate(readFileSync(wasm), {
    './schema_engine_bg.js': bindings,
  });
  bindings.__wbg_set_wasm(instance.exports);
  /** @type {Function} */ (instance.exports.__wbindgen_start)();
  return bindings.SchemaEngine.new(
    { datamodels: files.map(({ path, content }) => [path, content]) },
    () => {},
    bindMigrationAwareSqlAdapterFactory(new PrismaPGlite(database)),
  );
}

/** The SQL that would bring a migrated database to the schema, or undefined when there is none. */
async function missingSql() {
  const database = await PGlite.create();
  for (const migration of readdirSync('prisma/migrations').sort()) {
    await database.exec(readFileSync(`prisma/migrations/${migration}/migration.sql`, 'utf8'));
  }
  const files = readdirSync('prisma')
    .filter((path) => path.endsWith('.prisma'))
    .map((path) => ({ path, content: readFileSync(`prisma/${path}`, 'utf8') }));
  const engine = await startEngine(database, files);
  const { exitCode, stdout } = await engine.diff({
    from: { tag: 'schemaDatasource', files, configDir: 'prisma' },
    to: { tag: 'schemaDatamodel', files },
    script: true,
    exitCode: true,
    filters: { externalTables: [], externalEnums: [] },
  });
  await database.close();
  return exitCode === 0 ? undefined : (stdout ?? '');
}

const [command, name = ''] = process.argv.slice(2);
if (command !== 'check' && !(command === 'write' && /^\w+$/.test(name))) {
  console.error('Usage: node tools/migrations.mjs check | write NAME_IN_SNAKE_CASE');
  process.exit(2);
}

const sql = await missingSql();
if (sql === undefined) {
  console.log('The migrations match the schema.');
} else if (command === 'check') {
  console.error(`The migrations lack this; run \`node tools/migrations.mjs write NAME\`:\n\n${sql}`);
  process.exit(1);
} else {
  const folder = `prisma/migrations/${new Date().toISOString().replace(/\D/g, '').slice(0, 14)}_${name}`;
  mkdirSync(folder);
  writeFileSync(`${folder}/migration.sql`, sql);
  console.log(`Wrote ${folder}/migration.sql`);
}
