import react from '@vitejs/plugin-react';
import { mkdirSync, writeFileSync } from 'node:fs';
import { relative, resolve } from 'node:path';
import { defineConfig, normalizePath, type Plugin } from 'vite';

const workspace = resolve(import.meta.dirname, '../..');

/** For tools/sbom.mjs: the files that left code, styles or fonts in the bundle. */
const listBundledFiles: Plugin = {
  name: 'list-bundled-files',
  generateBundle(_options, bundle) {
    const files = Object.values(bundle)
      .flatMap((output) => (output.type === 'chunk' ? output.moduleIds : output.originalFileNames))
      .map((file) => normalizePath(relative(workspace, resolve(import.meta.dirname, file))));
    mkdirSync(`${workspace}/tmp/bundled`, { recursive: true });
    writeFileSync(`${workspace}/tmp/bundled/console.json`, JSON.stringify(files));
  },
};

export default defineConfig({
  plugins: [react(), listBundledFiles],
  resolve: {
    tsconfigPaths: true,
    alias: { 'csv-parse/sync': 'csv-parse/browser/esm/sync' },
  },
  build: {
    outDir: '../../dist/console',
    emptyOutDir: true,
    license: { fileName: 'licenses.md' },
    // The content security policy allows fonts from the console's own origin only, not from data: URLs.
    assetsInlineLimit: 0,
    chunkSizeWarningLimit: 1000,
    // Weir's libs have no side effects. Saying so keeps a lib's index from pulling all of it into the first chunk.
    rolldownOptions: {
      treeshake: { moduleSideEffects: [{ test: /[\\/]libs[\\/]\w+[\\/]src[\\/]/, sideEffects: false }] },
    },
  },
  server: { proxy: { '/api': { target: process.env.WEIR_URL ?? 'http://127.0.0.1:3000' } } },
});
