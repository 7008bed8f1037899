import { expect, test } from 'vitest';
import { getGitOutput, listHiveCommits, waitForAutoCommit } from '../support/git-history.js';
import { createTestEnvironment, expectSuccess, waitUntil, writeFiles } from '../support/environment.js';

const NPM = 'npm --offline --no-audit --no-fund';

test('npm ci, a build, vim, git status and git gc all work in a mounted project', async () => {
  const testEnvironment = createTestEnvironment();
  await writeFiles(`${testEnvironment.root}/shout`, {
    'package.json': JSON.stringify({ name: 'shout', version: '1.0.0', bin: 'shout.sh' }),
    'shout.sh': '#!/bin/sh\ntr a-z A-Z\n',
  });
  const scripts = { build: 'mkdir -p dist && shout < src/main.txt > dist/main.txt' };
  const files = {
    'package.json': JSON.stringify({ scripts }),
    'src/main.txt': 'hello\n',
    '.gitignore': 'node_modules\ndist\n',
  };
  const repo = await testEnvironment.createRepo({ files });
  const installScript = `${NPM} pack ../shout && ${NPM} install ./shout-1.0.0.tgz && rm -r node_modules`;
  await expectSuccess(
    testEnvironment.inDirectory(repo).sh(`${installScript} && git add -A && git commit -qm Depend`),
  );

  const mount = await testEnvironment.mountRepo(repo);
  const edit = `vim -u NONE -i NONE -N -es -c 'set writebackup swapfile' -c 's/$/ vim/' -c wq src/main.txt`;
  await expectSuccess(mount.sh(`${NPM} ci && ${edit} && ${NPM} run build`, { as: 'alice' }));
  expect(await mount.read('dist/main.txt')).toBe('HELLO VIM\n');
  await waitForAutoCommit(mount);
  await expectSuccess(mount.sh('git gc -q --prune=now && git fsck --strict'));
  expect(await listHiveCommits(mount)).toMatchObject([{ actor: 'alice', files: ['src/main.txt'] }]);
});

test('two agents editing concurrently get one commit each, with only their own files', async () => {
  const testEnvironment = createTestEnvironment();
  const mount = await testEnvironment.mountRepo(await testEnvironment.createRepo());
  const work = 'for n in $(seq 30); do echo $n >> $HIVE_AGENT-$((n % 2)).txt; done';
  await Promise.all(['alice', 'bob'].map((as) => expectSuccess(mount.sh(work, { as }))));
  await waitForAutoCommit(mount);
  expect((await listHiveCommits(mount)).map(({ actor, files }) => [actor, ...files]).sort()).toEqual([
    ['alice', 'alice-0.txt', 'alice-1.txt'],
    ['bob', 'bob-0.txt', 'bob-1.txt'],
  ]);
});

test('files dirty or staged beforehand stay so, and git status agrees inside and outside', async () => {
  const testEnvironment = createTestEnvironment();
  const names = ['dirty', 'staged', 'both', 'gone', 'edited'];
  const repo = await testEnvironment.createRepo({
    files: Object.fromEntries(names.map((name) => [name, 'one\n'])),
  });
  const outside = testEnvironment.inDirectory(repo);
  await expectSuccess(
    outside.sh('echo two | tee dirty staged both new; git add staged both; echo three > both; rm gone'),
  );
  const getGitState = async (runner) =>
    (await runner.sh('git status --porcelain; git diff; git diff --cached')).stdout;
  const before = await getGitState(outside);

  const mount = await testEnvironment.mountRepo(repo);
  await expectSuccess(mount.sh('echo two > edited', { as: 'alice' }));
  await waitUntil(async () => (await getGitOutput(mount, 'show', 'HEAD:edited')) === 'two');
  await waitUntil(async () => {
    expect([await getGitState(mount), await getGitState(outside)]).toEqual([before, before]);
  });
  await expectSuccess(testEnvironment.hive(['unmount']));
  expect(await getGitState(outside)).toBe(before);
  expect(await listHiveCommits(outside)).toMatchObject([{ actor: 'alice', files: ['edited'] }]);
});

test('an edit and a commit made outside the mount are visible in the mount', async () => {
  const testEnvironment = createTestEnvironment();
  const mount = await testEnvironment.mountRepo(await testEnvironment.createRepo());
  const outside = testEnvironment.inDirectory(mount.repo);
  expect(await mount.read('README.md')).toBe('Hello\n');
  await expectSuccess(outside.sh('echo Changed > README.md'));
  await waitUntil(async () => {
    expect(await mount.read('README.md')).toBe('Changed\n');
    expect(await listHiveCommits(mount)).toMatchObject([{ actor: 'outside', files: ['README.md'] }]);
  });
  await waitForAutoCommit(mount);
  await expectSuccess(outside.git('commit', '--allow-empty', '-m', 'By hand'));
  const head = await getGitOutput(outside, 'rev-parse', 'HEAD');
  await waitUntil(async () => {
    expect([await getGitOutput(mount, 'rev-parse', 'HEAD'), (await mount.getStatus()).head]).toEqual([
      head,
      head,
    ]);
  });
});
