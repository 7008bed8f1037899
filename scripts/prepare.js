// npm's `prepare` step: builds, and makes `npm install --global GIT_URL` work.
//
// To prepare a Git dependency, npm runs a second `npm install` in a temporary clone. That process inherits
// --global, so it installs no build tools. Instead it deletes what the first has unpacked so far, and replaces
// it with a symlink to the clone, which is about to be deleted.
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, lstatSync, mkdirSync, readFileSync, unlinkSync } from 'node:fs';
import { join, resolve } from 'node:path';

const PROJECT_ROOT = resolve(import.meta.dirname, '..');
const { name } = JSON.parse(readFileSync(join(PROJECT_ROOT, 'package.json'), 'utf8'));
const getPackageDirectory = (prefix) => join(prefix, 'lib/node_modules', name);
const runNpm = (...args) => execFileSync('npm', args, { cwd: PROJECT_ROOT, stdio: 'inherit' });

const installDirectory = getPackageDirectory(process.env.npm_config_global_prefix ?? '');
const hasBuildTools = existsSync(join(PROJECT_ROOT, 'node_modules/esbuild'));
const isLinkedToClone =
  !hasBuildTools &&
  process.env._PACOTE_NO_PREPARE_ !== undefined &&
  process.env.npm_config_global === 'true' &&
  lstatSync(installDirectory, { throwIfNoEntry: false })?.isSymbolicLink();

if (isLinkedToClone) {
  unlinkSync(installDirectory);
  mkdirSync(installDirectory, { recursive: true });
}
if (!hasBuildTools) runNpm('ci', '--global=false', '--location=project', '--include=dev', '--ignore-scripts');
await import('./build.js');
if (isLinkedToClone) {
  // The first npm process may still be unpacking, so copy the missing files in and delete nothing.
  const stagingPrefix = join(PROJECT_ROOT, '.build/global');
  runNpm('install', '--global', '--install-links', '--prefix', stagingPrefix, PROJECT_ROOT);
  cpSync(getPackageDirectory(stagingPrefix), installDirectory, { recursive: true, verbatimSymlinks: true });
}
