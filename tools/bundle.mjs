// Bundles the `weir` executable. Each command is its own chunk, so a data plane never loads Nest.
import { transformFile } from '@swc/core';
import { build } from 'esbuild';
import { cpSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';

const { dependencies } = JSON.parse(readFileSync('package.json', 'utf8'));

// Nest imports these on demand, for features that Weir doesn't use.
const unusedNestPeers = [
  '@fastify/multipart',
  '@fastify/view',
  '@nats-io/*',
  '@nestjs/platform-express',
  '@nestjs/websockets',
  'amqp-connection-manager',
  'amqplib',
  'class-transformer',
  'class-validator',
  'kafkajs',
  'mqtt',
];

// Nest injects by decorator metadata, which esbuild doesn't emit.
const decoratorMetadata = {
  name: 'decorator-metadata',
  setup(bundler) {
    bundler.onLoad({ filter: /apps[\\/]control-plane[\\/].*\.ts$/ }, async ({ path }) => ({
      contents: (await transformFile(path, { sourceMaps: false })).code,
    }));
  },
};

for (const folder of ['chunks', 'threads', 'migrations', 'api-docs']) {
  rmSync(`dist/${folder}`, { recursive: true, force: true });
}

const { metafile } = await build({
  entryPoints: {
    weir: 'apps/cli/src/main.ts',
    'threads/check-config': 'apps/control-plane/src/versions/check-config.thread.ts',
  },
  outdir: 'dist',
  outExtension: { '.js': '.mjs' },
  chunkNames: 'chunks/[name]-[hash]',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20.19',
  tsconfig: 'tsconfig.base.json',
  loader: { '.lua': 'text', '.proto': 'text' },
  external: [...Object.keys(dependencies), ...unusedNestPeers, 'pg-native'],
  // The bundled CommonJS packages expect these three.
  banner: {
    js: [
      "import { createRequire as createBundleRequire } from 'node:module';",
      'const require = createBundleRequire(import.meta.url);',
      'const __dirname = import.meta.dirname, __filename = import.meta.filename;',
    ].join('\n'),
  },
  plugins: [decoratorMetadata],
  metafile: true,
  logLevel: 'warning',
});

cpSync('prisma/migrations', 'dist/migrations', { recursive: true });
for (const file of [
  'swagger-ui.css',
  'swagger-ui-bundle.js',
  'swagger-ui-bundle.js.LICENSE.txt',
  'LICENSE',
]) {
  cpSync(`node_modules/swagger-ui-dist/${file}`, `dist/api-docs/${file}`);
}

// For tools/sbom.mjs: the files that left code in the bundle.
const bundled = Object.values(metafile.outputs).flatMap(({ inputs }) =>
  Object.keys(inputs).filter((file) => inputs[file].bytesInOutput > 0),
);
mkdirSync('tmp/bundled', { recursive: true });
writeFileSync('tmp/bundled/server.json', JSON.stringify(bundled));
