// Writes dist/sbom.cdx.json and dist/licenses.md for every package whose code Weir ships. The libraries are bundled,
// so `npm audit` and image scanners would not see them otherwise.
import { SPDX } from '@cyclonedx/cyclonedx-library';
import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';

const readJson = (path) => JSON.parse(readFileSync(path, 'utf8'));

/** The folders of the packages that these files belong to. */
const foldersOf = (files) =>
  files.flatMap((file) => /node_modules\/(.*node_modules\/)?(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []);

const foldersByPart = {
  // The two builds list the files that they took code from.
  server: foldersOf(readJson('tmp/bundled/server.json')),
  console: foldersOf(readJson('tmp/bundled/console.json')),
  'api-docs': ['node_modules/swagger-ui-dist'],
  node_modules: Object.entries(readJson('package-lock.json').packages)
    .filter(([folder, { dev, devOptional }]) => folder !== '' && !dev && !devOptional)
    .map(([folder]) => folder),
};

const purlOf = ({ name, version }) => `pkg:npm/${name.replace('@', '%40')}@${encodeURIComponent(version)}`;

function shippedPackages() {
  const byPurl = new Map();
  for (const [part, folders] of Object.entries(foldersByPart)) {
    for (const folder of new Set(folders)) {
      const manifest = readJson(`${folder}/package.json`);
      const purl = purlOf(manifest);
      if (!byPurl.has(purl)) byPurl.set(purl, { manifest, folder, parts: new Set() });
      byPurl.get(purl).parts.add(part);
    }
  }
  return [...byPurl.keys()].sort().map((purl) => byPurl.get(purl));
}

function licensesOf({ license }) {
  if (typeof license !== 'string') return undefined;
  if (SPDX.isSupportedSpdxId(license)) return [{ license: { id: license } }];
  return [/ (AND|OR|WITH) /.test(license) ? { expression: license } : { license: { name: license } }];
}

function componentOf(manifest, type) {
  const [name, group] = manifest.name.split('/').reverse();
  const purl = purlOf(manifest);
  return {
    type,
    'bom-ref': purl,
    group,
    name,
    version: manifest.version,
    purl,
    licenses: licensesOf(manifest),
  };
}

/** A UUID made from the content. With no time stamp either, the same sources give the same file. */
function serialNumberOf(content) {
  const digits = createHash('sha256').update(JSON.stringify(content)).digest('hex');
  return digits.replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, 'urn:uuid:$1-$2-5$3-8$4-$5');
}

function sbomOf(packages) {
  const weir = componentOf(readJson('package.json'), 'application');
  const components = packages.map(({ manifest, parts }) => ({
    ...componentOf(manifest, 'library'),
    properties: [...parts].map((value) => ({ name: 'weir:part', value })),
  }));
  return {
    bomFormat: 'CycloneDX',
    specVersion: '1.6',
    serialNumber: serialNumberOf([weir, components]),
    version: 1,
    metadata: { component: weir },
    components,
    dependencies: [{ ref: weir.purl, dependsOn: components.map(({ purl }) => purl) }],
  };
}

function noticeOf({ manifest: { name, version, license }, folder }) {
  const texts = readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile() && /^(licen[cs]e|notice)/i.test(entry.name))
    .map((entry) => readFileSync(`${folder}/${entry.name}`, 'utf8'));
  return [`## ${name} ${version} (${license})`, ...texts].join('\n\n');
}

const packages = shippedPackages();
writeFileSync('dist/sbom.cdx.json', `${JSON.stringify(sbomOf(packages), null, 2)}\n`);
writeFileSync('dist/licenses.md', packages.map(noticeOf).join('\n\n'));
