import { expect } from 'vitest';
import { expectSuccess, waitUntil } from './environment.js';

/** Runs `git` with `args` and returns stdout without trailing whitespace. Throws on a non-zero exit. */
export async function getGitOutput(runner, ...args) {
  return (await expectSuccess(runner.git(...args))).stdout.trimEnd();
}

/** Returns the commits with a Hive-Actor trailer, oldest first, as `{ actor, subject, files }`. */
export async function listHiveCommits(runner) {
  const format = '--format=%x01%(trailers:key=Hive-Actor,valueonly,separator=%x2c)%x00%s';
  const log = await getGitOutput(runner, 'log', '--reverse', '--no-renames', '--name-only', '-z', format);
  return log
    .split('\x01')
    .map((entry) => entry.replace('\0\n', '\0').split('\0'))
    .map(([actor, subject, ...files]) => ({ actor, subject, files: files.filter(Boolean) }))
    .filter(({ actor }) => actor);
}

/** Waits until `git status` is empty in `mount` and no path is locked. */
export async function waitForAutoCommit(mount) {
  await waitUntil(async () => {
    expect(await getGitOutput(mount, '--no-optional-locks', 'status', '--porcelain')).toBe('');
    expect((await mount.getStatus()).locks).toEqual([]);
  });
}
