// A feature is a folder here. It owns the models in prisma/FEATURE.prisma, and reaches others' only through services.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join, sep } from 'node:path';
import ts from 'typescript';

const models = readdirSync('prisma')
  .filter((file) => file.endsWith('.prisma'))
  .flatMap((file) =>
    [...readFileSync(join('prisma', file), 'utf8').matchAll(/^model (\w+) \{(.*?)^\}/gms)].map(
      ([, name, body]) => ({
        name,
        owner: file.replace('.prisma', ''),
        fields: [...body.matchAll(/^ +(\w+) +(\w+)/gm)].map(([, field, type]) => ({ field, type })),
      }),
    ),
  );
const features = readdirSync(__dirname).filter((name) =>
  existsSync(join(__dirname, name, `${name}.module.ts`)),
);
const files = readdirSync(__dirname, { recursive: true }).filter(
  (file) =>
    /(?<!\.test)\.ts$/.test(file) && features.includes(featureOf(file)) && !file.includes(`${sep}test${sep}`),
);

function featureOf(file) {
  return file.split(sep)[0];
}
const read = (file) => readFileSync(join(__dirname, file), 'utf8');

function nodesOf(text) {
  const nodes = [];
  const visit = (node) => void (nodes.push(node), ts.forEachChild(node, visit));
  visit(ts.createSourceFile('file.ts', text, ts.ScriptTarget.Latest, true));
  return nodes;
}

const isQueryPart = (node) =>
  ts.isPropertyAssignment(node) && /^(where|select|include|orderBy|data)$/.test(node.name.getText());

/** The models that a node names: as a Prisma delegate, in SQL, or through a relation of one of `feature`'s models. */
function modelsAt(node, feature) {
  if (
    ts.isPropertyAccessExpression(node) &&
    /^(find|create|update|upsert|delete|count|aggregate|groupBy)/.test(node.name.text)
  ) {
    const delegate = node.expression.name?.text ?? node.expression.text;
    return models.filter(({ name }) => name[0].toLowerCase() + name.slice(1) === delegate);
  }
  if (ts.isStringLiteral(node) || ts.isTemplateLiteralToken(node)) {
    return models.filter(({ name }) => node.text.includes(`"${name}"`));
  }
  // `accountRef` and `accountDetails` are the selections that auth offers for joins.
  if (
    ts.isPropertyAssignment(node) &&
    !['accountRef', 'accountDetails'].includes(node.initializer.getText()) &&
    ts.findAncestor(node.parent, isQueryPart)
  ) {
    const fields = models.filter(({ owner }) => owner === feature).flatMap(({ fields }) => fields);
    return models.filter(({ name }) =>
      fields.some(({ field, type }) => type === name && field === node.name.getText()),
    );
  }
  return [];
}

const modelsIn = (text, feature?) => nodesOf(text).flatMap((node) => modelsAt(node, feature));

function violations(file, text = read(file)) {
  const feature = featureOf(file);
  const tables = modelsIn(text, feature).filter(({ owner }) => owner !== feature);
  // A plain function that runs another feature's query would be a way round its services.
  const functions = nodesOf(text)
    .filter(
      (node) =>
        ts.isImportSpecifier(node) && !ts.isTypeOnlyImportDeclaration(node) && /^[a-z]/.test(node.name.text),
    )
    .filter((node) => {
      const path = ts.findAncestor(node, ts.isImportDeclaration).moduleSpecifier.text;
      const source = `${join(dirname(file), path)}.ts`;
      return featureOf(source) !== feature && files.includes(source) && modelsIn(read(source)).length > 0;
    });
  return [...tables.map(({ name }) => name), ...functions.map((node) => node.name.text)];
}

test('every table has a feature that owns it', () => {
  expect(models.length).toBeGreaterThan(20);
  expect(models.filter(({ owner }) => !features.includes(owner))).toEqual([]);
});

test("no feature reads or writes another's tables", () => {
  expect(files.length).toBeGreaterThan(50);
  expect(files.flatMap((file) => violations(file).map((name) => `${file}: ${name}`))).toEqual([]);
});

test.each([
  ['tx.callerRecord.findMany()', 'CallerRecord'],
  ['const { block } = client; block.count()', 'Block'],
  ['tx.$queryRaw`SELECT ${1} FROM "UsageMinute"`', 'UsageMinute'],
  ['tx.service.findFirst({ include: { owner: true } })', 'Tenant'],
  ["import { findRecords } from '../customers/record-rows'", 'findRecords'],
])('the check finds %s', (text, name) => {
  expect(violations(join('versions', 'example.ts'), text)).toEqual([name]);
});

test('features get their settings injected, and never read the environment', () => {
  expect(files.filter((file) => /process\.env|\benvironment\b|readSettings/.test(read(file)))).toEqual([
    join('auth', 'recover-admin.ts'),
  ]);
});
