import { beforeEach, expect, test } from 'vitest';
import { createTestEnvironment } from '../support/environment.js';
import { expectCliError } from './expect-cli-error.js';

let testEnvironment;

beforeEach(() => {
  testEnvironment = createTestEnvironment();
});

/**
 * Creates a repo on a 1 MiB tmpfs in a private mount namespace, runs `setupScript`, fills the disk, then runs
 * `script`.
 */
function runOnFullDisk(setupScript, script) {
  const steps = `mkdir disk; mount -t tmpfs -o size=1m none disk; git init -q disk/app; cd disk/app; ${setupScript}
    cat /dev/zero > ../filler 2> /dev/null; ${script}`;
  return testEnvironment.run('unshare', ['--map-root-user', '--mount', 'bash', '-c', steps]);
}

test('mount reports the full disk', async () => {
  expectCliError(
    await runOnFullDisk('true', 'hive mount . ../../mount'),
    /disk that holds .*disk\/app is full/,
  );
});

test('setup leaves a file unchanged when the disk is full', async () => {
  const { stdout, stderr } = await runOnFullDisk(
    'printf %4000s > AGENTS.md',
    'hive setup claude > /dev/null; echo $?; ls; wc -c < AGENTS.md',
  );
  expect(stderr).toMatch(/Cannot write AGENTS.md.*free space/);
  expect(stdout).toBe('1\nAGENTS.md\n4000\n');
});
