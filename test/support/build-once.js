import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { bundleDependencies, deferDaemonOptimizer } from './startup-tuning.js';

const projectDirectory = resolve(import.meta.dirname, '../..');

/** Builds into a unique directory, so that concurrent test runs do not overwrite each other's build. */
export default async function buildOnce({ provide }) {
  mkdirSync(join(projectDirectory, '.build'), { recursive: true });
  const buildDirectory = mkdtempSync(join(projectDirectory, '.build/test-'));
  const removeBuild = () => rmSync(buildDirectory, { recursive: true, force: true });
  try {
    execFileSync(process.execPath, [join(projectDirectory, 'scripts/build.js'), buildDirectory], {
      stdio: 'pipe',
    });
    await bundleDependencies(buildDirectory);
    deferDaemonOptimizer(buildDirectory);
  } catch (error) {
    // Tests that import only the source can still run. Those that need the build fail with this message.
    provide('buildFailure', String(error.stderr ?? error));
  }
  provide('buildDirectory', buildDirectory);
  return removeBuild;
}
