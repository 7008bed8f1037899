import { existsSync } from 'node:fs';
import { createServer } from 'node:net';
import { beforeEach, expect, onTestFinished, test } from 'vitest';
import { listHiveMounts } from '../../src/fs/mount-table.ts';
import { getGitOutput } from '../support/git-history.js';
import { createTestEnvironment, expectSuccess } from '../support/environment.js';
import { expectCliError } from './expect-cli-error.js';

let testEnvironment, repo;

beforeEach(async () => {
  testEnvironment = createTestEnvironment();
  repo = await testEnvironment.createRepo({
    dir: `${testEnvironment.root}/code/app`,
    files: { 'src/a.txt': 'one\n' },
  });
});

const listFiles = async () =>
  (await testEnvironment.sh('find . -path ./home -prune -o -print | sort')).stdout;

test.each([
  ['a missing repo', 'true', 'hive mount nowhere new/mount', /nowhere" does not exist/],
  ['a file for a repo', 'touch file', 'hive mount file new/mount', /not a directory/],
  ['a path through a file', 'touch file', 'hive mount file/x new/mount', /file\/x: not a directory. Check/],
  [
    'an unusable state directory',
    'touch file',
    'XDG_STATE_HOME=$PWD/file hive mount code/app new/mount',
    /Cannot use .*file\/hive.*XDG_STATE_HOME/,
  ],
  [
    'a file for a data directory',
    'touch file',
    'hive serve --data file --listen 127.0.0.1:0',
    /Choose a directory/,
  ],
  [
    "another program's data directory",
    'mkdir -p data/db; echo mine > data/key',
    'hive serve --data data --listen 127.0.0.1:0',
    /is not Hive's/,
  ],
  ['a directory that is not a repo', 'mkdir plain', 'hive mount plain new/mount', /not (in )?a Git repo/i],
  ['a bare repo', 'git init -q --bare bare', 'hive mount bare new/mount', /bare/],
  ['a subdirectory of a repo', 'true', 'hive mount code/app/src new/mount', /code\/app\b(?!\/)/],
  [
    'a mount point that is not empty',
    'mkdir full; touch full/.x',
    'hive mount code/app full',
    /not empty: it contains \.x/,
  ],
  [
    'a dangling symlink for a mount point',
    'ln -s nowhere link',
    'hive mount code/app link',
    /dangling symlink/,
  ],
  ['a file for a mount point', 'touch file', 'hive mount code/app file', /not a directory/],
  ['a mount point in the repo', 'true', 'hive mount code/app code/app/view', /inside the repo/],
  [
    'a mount point in the repo through a symlink',
    'ln -s code/app link',
    'hive mount code/app link/view',
    /inside the repo/,
  ],
  ['the repo as its own mount point', 'true', 'hive mount code/app code/app/', /the repo itself/],
  ['a mount point that contains the repo', 'true', 'hive mount code/app code', /contains the repo/],
  [
    'a bad setting',
    'git -C code/app config hive.autoCommitQuietMs soon',
    'hive mount code/app new/mount',
    /hive.autoCommitQuietMs/i,
  ],
  [
    'no Git identity',
    'git config --global --unset user.email; git config --global user.useConfigOnly true',
    'hive mount code/app new/mount',
    /user\.email/,
  ],
  [
    'an old Git',
    `printf '#!/bin/sh\\necho git version 2.30.1\\n' > bin/git; chmod +x bin/git`,
    'hive mount code/app new/mount',
    /2\.38/,
  ],
  [
    'no fuse3',
    'ln -s "$(command -v node)" bin/node',
    'PATH=$PWD/bin hive mount code/app new/mount',
    /Install the fuse3 package/,
  ],
  [
    'no FUSE device',
    'true',
    'bwrap --bind / / --dev /dev hive mount code/app new/mount',
    /no usable FUSE device.*modprobe/,
  ],
])('%s is refused, and nothing changes', async (_, setupScript, command, message) => {
  await expectSuccess(testEnvironment.sh(setupScript));
  const before = await listFiles();
  expectCliError(await testEnvironment.sh(command), message);
  expect(await listFiles()).toBe(before);
  expect(listHiveMounts().filter((mount) => mount.startsWith(testEnvironment.root))).toEqual([]);
  expect((await testEnvironment.hive(['mount'])).stdout).toMatch(/No mounts are registered/);
});

test.each([
  ['a URL for a repo', 'hive mount https://example.com/app.git mount', /git clone/],
  ['a mount point that is not UTF-8', `hive mount code/app $'caf\\xe9'`, /not valid UTF-8/],
])('%s is a usage error', async (_, command, message) => {
  const before = await listFiles();
  expectCliError(await testEnvironment.sh(command), message, 2);
  expect(await listFiles()).toBe(before);
});

test('a quoted ~ is the home directory', async () => {
  await expectSuccess(testEnvironment.hive(['mount', repo, '~/app']));
  expect(listHiveMounts()).toContain(`${testEnvironment.home}/app`);
  await expectSuccess(testEnvironment.hive(['-C', '~/app', 'status']));
  await expectSuccess(testEnvironment.hive(['unmount', '~/app']));
});

test('a mount that cannot be registered still serves, with a warning', async () => {
  await expectSuccess(
    testEnvironment.sh('mkdir -p $XDG_STATE_HOME/hive; ln -s nowhere $XDG_STATE_HOME/hive/mounts'),
  );
  expect((await testEnvironment.mountRepo(repo)).message).toMatch(
    /will not restore this mount.*XDG_STATE_HOME/,
  );
});

test('doctor reports why a repo cannot be mounted', async () => {
  const runDoctor = async () => (await testEnvironment.inDirectory(repo).hive(['doctor'])).stdout;
  expect(await runDoctor()).toMatch(/ok +repo .* can be mounted/);
  await expectSuccess(testEnvironment.inDirectory(repo).git('config', 'hive.autoPushGit', 'maybe'));
  expect(await runDoctor()).toMatch(/warn +repo .*hive.autoPushGit/);
});

test('a mounted repo and its mount point cannot be used twice', async () => {
  const mount = await testEnvironment.mountRepo(repo);
  const other = await testEnvironment.createRepo();
  const runMount = (...args) => testEnvironment.hive(['mount', ...args]);

  expect(await runMount(repo, mount.dir)).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/already mounted/),
  });
  expectCliError(await runMount(repo, mount.dir, '--no-commit'), /other settings/);
  expectCliError(await runMount(repo, 'second'), /already mounted/);
  expectCliError(await runMount(mount.dir, 'second'), /is in the Hive mount/);
  expectCliError(await runMount(other, mount.dir), /is the mount of/);
  expectCliError(await runMount(other, `${mount.dir}/inner`), /inside the Hive mount/);
  expect(existsSync(`${testEnvironment.root}/second`)).toBe(false);
  expect((await mount.getStatus()).pid).toBe(mount.pid);
});

test('a port in use is reported', async () => {
  const blocker = createServer();
  await new Promise((resolve) => blocker.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => blocker.close());
  const address = `127.0.0.1:${blocker.address().port}`;
  const mount = await testEnvironment.mountRepo(repo);

  expectCliError(await mount.hive(['host', '--listen', address]), /--listen/);
  expectCliError(await testEnvironment.hive(['serve', '--data', 'data', '--listen', address]), /--listen/);
  expect(existsSync(`${testEnvironment.root}/data`)).toBe(false);
  expect((await mount.getStatus()).team).toEqual({ role: 'alone' });
});

test('a corrupt store is quarantined and rebuilt from the repo', async () => {
  const first = await testEnvironment.mountRepo(repo);
  await expectSuccess(first.sh('echo two > src/a.txt'));
  await expectSuccess(testEnvironment.hive(['unmount']));
  await expectSuccess(
    testEnvironment.sh(
      `find code/app/.git/hive -name 'MANIFEST-*' | while read -r f; do echo junk > "$f"; done`,
    ),
  );

  const mount = await testEnvironment.mountRepo(repo);
  await expectSuccess(mount.sh('echo three >> src/a.txt && hive commit', { as: 'alice' }));
  expect(await getGitOutput(mount, 'show', 'HEAD:src/a.txt')).toBe('two\nthree');
  expect((await testEnvironment.sh('find code/app/.git/hive')).stdout).toMatch(/damaged/);
});

test('mount and doctor report settings that have no effect', async () => {
  const settings = [
    'autoCommit false',
    'serverUrl :::',
    'defaultAgentProvider nobody',
    'lease.dev.command true',
    'autoPushGit false',
  ];
  for (const setting of settings)
    await expectSuccess(testEnvironment.inDirectory(repo).git('config', `hive.${setting}`.split(' ')));
  const mount = await testEnvironment.mountRepo(repo);
  for (const text of [mount.message, (await mount.hive(['doctor'])).stdout]) {
    expect(text.match(/(?<=Git setting hive\.)\w+/g)).toEqual([
      'autocommit',
      'defaultAgentProvider',
      'serverUrl',
    ]);
  }
});
