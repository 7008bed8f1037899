import { resolve } from 'node:path';
import { expect, test } from 'vitest';
import { createTestEnvironment, expectSuccess, writeFiles } from '../support/environment.js';

const prerequisites = resolve(import.meta.dirname, '../../scripts/prerequisites.sh');

/** Runs `install_programs` as an unprivileged user, with only `stubs` on the PATH. */
async function installPrograms(programs, stubs) {
  const testEnvironment = createTestEnvironment();
  const scripts = {
    id: 'echo 1000',
    ...Object.fromEntries(stubs.map((name) => [name, `echo "[${name}] $*"`])),
  };
  await writeFiles(
    `${testEnvironment.root}/system`,
    Object.fromEntries(Object.entries(scripts).map(([name, body]) => [name, `#!/bin/sh\n${body}\n`])),
  );
  await expectSuccess(testEnvironment.sh('chmod +x system/*'));
  return testEnvironment.run('sh', [
    '-euc',
    `. "$0"; PATH=$PWD/system; install_programs ${programs}`,
    prerequisites,
  ]);
}

test.each([
  ['apt-get', /apt-get install -y .*fuse3 iproute2 openssh-client/],
  ['dnf', /dnf install -y fuse3 iproute openssh-clients/],
  ['pacman', /pacman -S .*fuse3 iproute2 openssh/],
  ['zypper', /zypper --non-interactive install fuse3 iproute2 openssh-clients/],
])(
  'with %s, only missing packages are installed, and the sudo command is printed first',
  async (manager, command) => {
    const { stdout } = await expectSuccess(
      installPrograms('fusermount3 tmux ip ssh-keygen', [manager, 'sudo', 'tmux']),
    );
    expect(stdout).toMatch(new RegExp(`Using sudo to run: (.*${command.source})\\n\\[sudo\\] \\1\\n$`));
  },
);

test('with nothing missing, nothing is run', async () => {
  expect(await installPrograms('tmux', ['apt-get', 'sudo', 'tmux'])).toMatchObject({ code: 0, stdout: '' });
});

test.each([
  [['dnf'], /As root, run this.*dnf install -y fuse3/],
  [['sudo'], /your package manager.*fuse3/],
])('with only %s, manual installation instructions are printed', async (stubs, advice) => {
  expect(await installPrograms('fusermount3', stubs)).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(advice),
  });
});
