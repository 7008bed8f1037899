// Bundles the page of `hive web`, with the libraries that it uses and their licences.
import { readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { build } from 'esbuild';

const PROJECT_ROOT = resolve(import.meta.dirname, '..');
const BUNDLED_PACKAGES = ['highlight.js', 'preact'];

export async function buildPage(outdir) {
  await build({
    entryPoints: ['page.tsx', 'page.css', 'index.html', 'icon.svg'].map((name) =>
      join(PROJECT_ROOT, 'src/web/page', name),
    ),
    outdir,
    bundle: true,
    minify: true,
    format: 'esm',
    loader: { '.html': 'copy', '.svg': 'copy' },
    logLevel: 'warning',
  });
  const licences = BUNDLED_PACKAGES.map(
    (name) => `${name}\n\n${readFileSync(join(PROJECT_ROOT, 'node_modules', name, 'LICENSE'))}`,
  );
  writeFileSync(join(outdir, 'LICENSES.txt'), licences.join('\n\n'));
}
