import { expect, test } from 'vitest';
import { getGitOutput, listHiveCommits, waitForAutoCommit } from '../support/git-history.js';
import { createTestEnvironment, expectSuccess } from '../support/environment.js';

const FILES = { 'a.txt': 'one\n', 'old.txt': 'old\n', 'src/b.txt': 'one\n', 'far/c.txt': 'one\n' };
const EDIT = String.raw`printf 'two\r\n' > a.txt; mv old.txt src/new.txt; chmod +x src/b.txt; ln -s a.txt link`;
const CREATE_UNUSUAL_NAMES = String.raw`for name in 'a b ' $'line\nbreak' -dash '*.txt' '[a].txt' ':(top)x' 'back\slash' $'caf\xe9'; do echo x > "./$name"; done`;

/** Runs `edit` in two identical repos, commits with Hive and with Git, and compares tree and index. */
async function commitAndCompareWithGit(prepare, edit = EDIT, { commit = true, suffix = '' } = {}) {
  const testEnvironment = createTestEnvironment();
  await testEnvironment.createRepo({ dir: `${testEnvironment.root}/library` });
  const createPreparedRepo = async () => {
    const dir = await testEnvironment.createRepo({ files: commit ? FILES : {}, commit });
    await expectSuccess(testEnvironment.inDirectory(dir).sh(`set -e; ${prepare}`));
    return dir + suffix;
  };
  const plain = testEnvironment.inDirectory(await createPreparedRepo());
  await expectSuccess(plain.sh(`set -e; ${edit}; git add -A; git commit -qm Plain`));

  const mount = await testEnvironment.mountRepo(await createPreparedRepo(), ['--quiet-ms', '100']);
  await expectSuccess(mount.sh(`set -e; ${edit}`, { as: 'alice' }));
  await waitForAutoCommit(mount);
  for (const args of [
    ['ls-tree', '-r', 'HEAD'],
    ['ls-files', '--stage', '-t'],
  ]) {
    expect(await getGitOutput(mount, args)).toBe(await getGitOutput(plain, args));
  }
  expect(new Set((await listHiveCommits(mount)).map(({ actor }) => actor))).toEqual(new Set(['alice']));
  await expectSuccess(testEnvironment.inDirectory(mount.repo).git('fsck', '--strict'));
  return mount;
}

test.each([
  ['the default configuration', 'true'],
  ['a submodule', 'git -c protocol.file.allow=always submodule -q add ../library; git commit -qm Library'],
  ['a sparse checkout', 'git sparse-checkout set src'],
  ['a sparse index', 'git sparse-checkout set --sparse-index src'],
  ['index v4', 'git update-index --index-version 4'],
  ['a split index', 'git config core.splitIndex true; git update-index --split-index'],
  [
    'a clean filter',
    `git config filter.up.clean 'tr a-z A-Z'; echo 'a.txt filter=up' > .git/info/attributes; git add --renormalize .; git commit -qm Up`,
  ],
  ['autocrlf', 'git config core.autocrlf true'],
  ['core.fileMode off', 'git config core.fileMode false'],
])('a repo with %s commits as Git would', async (_, prepare) => {
  await commitAndCompareWithGit(prepare);
});

test('a repo with no commits yet commits as Git would', async () => {
  await commitAndCompareWithGit('true', 'mkdir src; echo one > src/a.txt', { commit: false });
});

test('a linked worktree commits on its own branch', async () => {
  const mount = await commitAndCompareWithGit('git worktree add -q -b topic "$PWD-linked"', EDIT, {
    suffix: '-linked',
  });
  expect(await getGitOutput(mount, 'log', '--format=%s', 'main')).toBe('Start');
});

test('unusual file names commit as Git would', async () => {
  await commitAndCompareWithGit('true', CREATE_UNUSUAL_NAMES);
});

test('commits are signed when Git would sign them', async () => {
  const mount = await commitAndCompareWithGit(`
    ssh-keygen -q -t ed25519 -N '' -f .git/key
    echo "test@example.com $(cat .git/key.pub)" > .git/signers
    git config gpg.format ssh
    git config gpg.ssh.allowedSignersFile "$PWD/.git/signers"
    git config user.signingKey "$PWD/.git/key"
    git config commit.gpgSign true`);
  expect(await getGitOutput(mount, 'log', '-1', '--format=%G?')).toBe('G');
});
