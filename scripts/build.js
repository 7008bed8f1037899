// Bundles every program into one flat directory: `node scripts/build.js [OUTDIR]`.
// A program is a file named `src/**/NAME.main.ts`; it becomes `OUTDIR/NAME.js`.
import { chmodSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { build } from 'esbuild';
import { buildPage } from './build-page.js';

const sourceDirectory = resolve(import.meta.dirname, '../src');
const outdir = resolve(process.argv[2] ?? join(sourceDirectory, '../dist'));
const programs = readdirSync(sourceDirectory, { recursive: true }).filter((file) =>
  file.endsWith('.main.ts'),
);
const nodeOptions = { bundle: true, platform: 'node', target: 'node20', logLevel: 'warning' };
const commanderLicence = readFileSync(join(sourceDirectory, '../node_modules/commander/LICENSE'), 'utf8');

rmSync(outdir, { recursive: true, force: true });
await build({
  ...nodeOptions,
  entryPoints: programs.map((file) => ({ in: join(sourceDirectory, file), out: basename(file, '.main.ts') })),
  outdir,
  splitting: true,
  packages: 'external',
  format: 'esm',
});
await build({
  ...nodeOptions,
  entryPoints: [join(sourceDirectory, 'cli/launcher.ts')],
  outfile: join(outdir, 'hive.cjs'),
  format: 'cjs',
  minifyWhitespace: true,
  banner: { js: `/*! Includes commander.\n${commanderLicence}*/` },
});
for (const program of ['hive.js', 'hive.cjs']) chmodSync(join(outdir, program), 0o755);
await buildPage(join(outdir, 'web'));
