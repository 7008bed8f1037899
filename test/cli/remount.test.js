import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import { beforeEach, expect, test } from 'vitest';
import { listHiveMounts, isDeadMount } from '../../src/fs/mount-table.ts';
import { getGitOutput } from '../support/git-history.js';
import { createTestEnvironment, expectSuccess, waitUntil } from '../support/environment.js';
import { expectCliError } from './expect-cli-error.js';

let testEnvironment, repo, dir;

beforeEach(async () => {
  testEnvironment = createTestEnvironment();
  repo = await testEnvironment.createRepo({ files: { 'a.txt': 'one\n' } });
  dir = testEnvironment.allocatePath('mount');
});

async function killDaemon() {
  process.kill((await testEnvironment.inDirectory(dir).getStatus()).pid, 'SIGKILL');
  await waitUntil(() => isDeadMount(dir));
}

/** Starts `hive mount` with a wrapper on PATH that runs `script` before the real `program`. */
async function startMountWithWrapper(program, script) {
  const directory = testEnvironment.allocatePath('programs');
  const realProgram = (
    await expectSuccess(testEnvironment.sh(`mkdir ${directory}; command -v ${program}`))
  ).stdout.trim();
  writeFileSync(`${directory}/${program}`, `#!/bin/sh\nreal=${realProgram}\n${script}\nexec $real "$@"\n`, {
    mode: 0o755,
  });
  return testEnvironment.start('hive', ['mount', repo, dir], {
    env: { PATH: `${directory}:${testEnvironment.env.PATH}` },
  });
}

/** Starts `hive mount`, and blocks its daemon in `git ls-files` until `release` is called. */
async function startBlockedMount() {
  const [blockedMarker, releaseMarker] = [
    testEnvironment.allocatePath('held'),
    testEnvironment.allocatePath('released'),
  ];
  const blockScript = `touch ${blockedMarker}; until [ -e ${releaseMarker} ]; do sleep 0.02; done`;
  const command = await startMountWithWrapper('git', `case "$*" in *ls-files*) ${blockScript};; esac`);
  await waitUntil(() => existsSync(blockedMarker));
  return { command, release: () => writeFileSync(releaseMarker, '') };
}

const saveFile = () => testEnvironment.sh(`echo new > ${dir}/b.txt`);

test('a save fails while the daemon that replaces a dead mount is starting', async () => {
  await testEnvironment.mountRepo(repo, [], { dir });
  await killDaemon();
  const { command, release } = await startBlockedMount();
  expect((await saveFile()).stderr).toMatch(/not connected/);
  release();

  await expectSuccess(command.done);
  expect(listHiveMounts().filter((mount) => mount === dir)).toHaveLength(1);
  await expectSuccess(saveFile());
  expect((await testEnvironment.inDirectory(dir).getStatus()).problems).toEqual([]);
});

test('a mount that fails leaves the dead one in place', async () => {
  await testEnvironment.mountRepo(repo, [], { dir });
  await killDaemon();
  await expectSuccess(testEnvironment.inDirectory(repo).git('config', 'hive.autoPushGit', 'maybe'));
  expectCliError(await testEnvironment.hive(['mount', repo, dir]), /autoPushGit/);
  expect((await saveFile()).stderr).toMatch(/not connected/);
});

test('--foreground leaves the dead mount in place after a crash', async () => {
  const command = testEnvironment.start('hive', ['mount', repo, dir, '--foreground']);
  await waitUntil(() => command.stdout.includes('Mounted'));
  await killDaemon();
  expect((await command.done).code).toBe(1);
  expect((await saveFile()).stderr).toMatch(/not connected/);
});

test('a save between the dead mount and the new one is reported, and can be moved in', async () => {
  await testEnvironment.mountRepo(repo, [], { dir });
  await killDaemon();
  const command = await startMountWithWrapper(
    'fusermount3',
    `[ $1 = -uz ] && $real "$@" && echo new > ${dir}/b.txt && exit`,
  );

  const { stdout } = await expectSuccess(command.done);
  const [, underlyingPath] = /beneath the mount.*: b\.txt\. .* (\/proc\/\S+\/),/.exec(stdout);
  await expectSuccess(
    testEnvironment.inDirectory(dir).sh(`mv ${underlyingPath}b.txt . && hive commit`, { as: 'alice' }),
  );
  expect(await getGitOutput(testEnvironment.inDirectory(repo), 'show', 'HEAD:b.txt')).toBe('new');
  expect((await testEnvironment.inDirectory(dir).getStatus()).problems).toEqual([]);
});

test('a shell whose cwd is the mount point is warned, and its writes there are reported', async () => {
  const { stdout } = await expectSuccess(
    testEnvironment.sh(`mkdir ${dir}; cd ${dir}; hive mount ${repo} . && echo new > b.txt`),
  );
  expect(stdout).toContain('cd "$PWD"');
  expect((await testEnvironment.inDirectory(dir).getStatus()).problems).toEqual([
    expect.stringMatching(/beneath the mount.*b\.txt/),
  ]);
  expect((await expectSuccess(testEnvironment.hive(['unmount']))).stdout).toMatch(
    /not in the repo\n {2}b\.txt\n/,
  );
  expect(readdirSync(dir)).toEqual(['b.txt']);
});

test('Ctrl-C while mounting leaves no mount, no directory and no registration', async () => {
  const { command, release } = await startBlockedMount();
  command.kill('SIGINT');
  release();

  expectCliError(await command.done, /Interrupted/);
  expect(listHiveMounts()).not.toContain(dir);
  expect(existsSync(dir)).toBe(false);
  expect((await testEnvironment.hive(['mount'])).stdout).toMatch(/No mounts are registered/);
});
