// Checks the SBOM of the installed package in the given folder against the CycloneDX schema, and against the package.
import { Spec, Validation } from '@cyclonedx/cyclonedx-library';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fail } from './steps.mjs';

const root = process.argv[2];
const read = (path) => readFileSync(join(root, path), 'utf8');
const filesIn = (folder, pattern) =>
  readdirSync(join(root, folder), { recursive: true, encoding: 'utf8' })
    .map((file) => `${folder}/${file}`)
    .filter((file) => pattern.test(file));
const matches = (text, pattern) => [...text.matchAll(pattern)].map(([, ...groups]) => groups.join('@'));

const text = read('dist/sbom.cdx.json');
const errors = await new Validation.JsonStrictValidator(Spec.Version.v1dot6).validate(text);
if (errors) fail(`The SBOM is not valid CycloneDX:\n${JSON.stringify(errors, null, 2)}`);
if (/:\/\/|"\/|\\\\|node_modules\//.test(text)) fail('The SBOM holds a URL or a path.');

const listed = JSON.parse(text).components.map(({ group, name, version }) => ({
  name: group ? `${group}/${name}` : name,
  version,
}));
const versions = listed.map(({ name, version }) => `${name}@${version}`);
const known = new Set([...versions, ...listed.map(({ name }) => name)]);

// Finds the bundled libraries in the installed files, independently of the build's lists that the SBOM came from.
const found = {
  // esbuild names each module's file in a comment.
  'the server': filesIn('dist', /\.mjs$/).flatMap((file) =>
    matches(read(file), /^\/\/ (?:.*\/)?node_modules\/((?:@[^/]+\/)?[^/]+)/gm),
  ),
  'the console': matches(read('dist/console/licenses.md'), /^## (\S+) - (\d\S+)/gm),
  'the API docs': filesIn('dist/api-docs', /swagger-ui-bundle\.js$/).map(() => 'swagger-ui-dist'),
  node_modules: filesIn('node_modules', /node_modules\/(@[^/]+\/)?[^/]+\/package\.json$/)
    .map((file) => JSON.parse(read(file)))
    .map(({ name, version }) => `${name}@${version}`),
};
for (const [part, packages] of Object.entries(found)) {
  if (packages.length === 0) fail(`Found no package in ${part}, so the SBOM cannot be checked against it.`);
  const missing = new Set(packages.filter((name) => !known.has(name)));
  if (missing.size > 0) fail(`The SBOM lacks these, of ${part}: ${[...missing].join(', ')}`);
}

const licensed = matches(read('dist/licenses.md'), /^## (\S+) (\d\S+) \(.+\)$/gm);
if (licensed.join() !== versions.join()) fail('dist/licenses.md and the SBOM list different packages.');
console.log(`The SBOM is valid, and lists ${versions.length} packages.`);
