import { parseQuotaFile } from '@weir/policy';
import { scratchDirectory } from '@weir/testing';
import { Command } from 'commander';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { register } from './commands';

let folder;
beforeEach(() => (folder = scratchDirectory()));
afterEach(() => folder.remove());

function file(name, content) {
  mkdirSync(dirname(join(folder.path, name)), { recursive: true });
  writeFileSync(join(folder.path, name), content);
  return join(folder.path, name);
}

async function weir(...args) {
  const [stdout, stderr] = [[], []];
  const into = (lines) => (text) => lines.push(text.replaceAll(`${folder.path}/`, ''));
  jest.spyOn(console, 'log').mockImplementation(into(stdout));
  jest.spyOn(console, 'error').mockImplementation(into(stderr));
  const program = new Command();
  register(program);
  try {
    await program.parseAsync(args, { from: 'user' });
    return { code: process.exitCode ?? 0, stdout: stdout.join('\n'), stderr };
  } finally {
    process.exitCode = undefined;
    jest.restoreAllMocks();
  }
}

const openApi = 'openapi: 3.0.3\npaths:\n  /pets: { get: { operationId: listPets } }';

test('validate passes a file that has only warnings', async () => {
  expect(await weir('validate', file('shop.rules', '/a; api_key; 5/s'))).toEqual({
    code: 0,
    stdout: 'shop.rules: shop is valid, with 1 rule',
    stderr: [expect.stringMatching(/^warning: shop.rules:1: rules\[0].by: .* by ip or all/)],
  });
});

test('validate names every problem in a folder, as text or as JSON', async () => {
  file('a.yaml', 'service: a\nupsteam: http://a');
  file('b.json', '{}');
  expect(await weir('validate', folder.path)).toEqual({
    code: 1,
    stdout: '',
    stderr: [
      'a.yaml:2: upsteam: Unknown field "upsteam". Did you mean "upstream"?',
      expect.stringContaining('b.json:1: service: Is missing.'),
      '2 problems',
    ],
  });
  const { code, stdout } = await weir('validate', folder.path, '--json');
  expect([code, JSON.parse(stdout)]).toMatchObject([
    1,
    { valid: false, problems: [{ file: 'a.yaml', line: 2, path: 'upsteam' }, { file: 'b.json' }] },
  ]);
});

test('import prints a valid document, the same in YAML and JSON', async () => {
  const args = ['import', 'openapi', file('api.yaml', openApi), '--service', 'pets', '--by', 'user, ip'];
  const { documents } = parseQuotaFile((await weir(...args)).stdout);
  expect(documents).toMatchObject([{ service: 'pets', rules: [{ by: ['user', 'ip'], limit: '60/min' }] }]);
  expect(JSON.parse((await weir(...args, '--json')).stdout)).toEqual(documents[0]);
});

test('import blames a bad option, and not the file', async () => {
  const importing = weir('import', 'openapi', file('api.yaml', openApi), '--service', 'pets', '--limit', '5');
  await expect(importing).rejects.toThrow(/^--limit: "5" has no window/);
});

test('import follows references to local files, each relative to the file that holds it', async () => {
  file(
    'my paths/pets.yaml',
    'get: { $ref: "ops.json#/list" }\npost: { $ref: "#/x-add" }\nx-add: { security: [] }',
  );
  file('my paths/ops.json', '\uFEFF{ "list": { "$ref": "../list.yaml" } }');
  file('list.yaml', 'operationId: listPets\nresponses: { $ref: missing.yaml }');
  file('security.yaml', '- key: []');
  file('schemes.yaml', 'key: { type: apiKey, in: header, name: X-Key }');
  const root = file(
    'api.yaml',
    `openapi: 3.1.0
security: { $ref: security.yaml }
components: { securitySchemes: { $ref: schemes.yaml } }
paths: { /pets: { $ref: my paths/pets.yaml } }`,
  );
  const { stdout } = await weir('import', 'openapi', root, '--service', 'pets', '--json');
  expect(JSON.parse(stdout)).toMatchObject({
    identity: { apiKey: { header: 'x-key' } },
    rules: [
      { name: 'listPets', by: 'apiKey' },
      { name: 'post-pets', by: 'ip' },
    ],
  });
});

test.each([
  ['missing.yaml', 'no such file'],
  ['op.yaml#/other', 'leads nowhere'],
  ['op.yaml#/loop', 'in a circle'],
  ['empty.yaml', 'leads nowhere'],
  ['broken.yaml', 'line 2: Duplicate field'],
  ['.', 'is not a file'],
  ['http://127.0.0.1:5599/op.yaml', 'nothing over the network'],
])('import names the reference %s, which it cannot follow', async (reference, cause) => {
  file('op.yaml', 'loop: { $ref: "op.yaml#/loop" }');
  file('empty.yaml', '');
  file('broken.yaml', 'a: 1\na: 2');
  const root = file('api.yaml', `openapi: 3.1.0\npaths: { /a: { get: { $ref: "${reference}" } } }`);
  await expect(weir('import', 'openapi', root, '--service', 'a')).rejects.toThrow(
    new RegExp(`paths\\["/a"\\].get: Cannot follow the reference "${reference}".*${cause}`),
  );
});

test('schema prints a JSON Schema', async () => {
  expect(JSON.parse((await weir('schema')).stdout)).toMatchObject({
    title: 'Weir quota document',
    type: 'object',
  });
});
