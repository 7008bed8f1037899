// A run starts hundreds of daemons that each live for seconds, so their startup dominates its CPU time.
// These functions reduce it without changing Hive's own code. test/install runs an unmodified build.
import { renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';

/** Pure JavaScript dependencies with many modules, such as zod's 95. */
const BUNDLED_PACKAGES = ['commander', 'diff', 'ws', 'zod'];
const OPTIMIZER_DELAY_MS = 30_000;
const DEFINE_REQUIRE = `import { createRequire } from 'node:module'; const require = createRequire(import.meta.url);`;

/** Bundles each package into one module in `buildDirectory`/node_modules, which Node searches first. */
export async function bundleDependencies(buildDirectory) {
  for (const name of BUNDLED_PACKAGES) {
    const packageDirectory = join(buildDirectory, 'node_modules', name);
    await build({
      stdin: { contents: `export * from '${name}';`, resolveDir: import.meta.dirname },
      outfile: join(packageDirectory, 'index.js'),
      bundle: true,
      platform: 'node',
      format: 'esm',
      minifyWhitespace: true,
      banner: { js: DEFINE_REQUIRE },
    });
    const manifest = { name, type: 'module', exports: './index.js' };
    writeFileSync(join(packageDirectory, 'package.json'), JSON.stringify(manifest));
  }
}

/** Disables V8's optimizing compiler in a daemon for OPTIMIZER_DELAY_MS: it costs more than it saves. */
export function deferDaemonOptimizer(buildDirectory) {
  const entryPath = join(buildDirectory, 'daemon.js');
  renameSync(entryPath, join(buildDirectory, 'daemon-entry.js'));
  writeFileSync(
    entryPath,
    `import { setFlagsFromString } from 'node:v8';
    setFlagsFromString('--no-opt');
    setTimeout(() => setFlagsFromString('--opt'), ${OPTIMIZER_DELAY_MS}).unref();
    await import('./daemon-entry.js');`,
  );
}
