import { spawn } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { build } from 'esbuild';
import { expect, test, vi } from 'vitest';
import { waitUntil } from '../support/wait-until.js';
import { makeRepo, toDiskFiles } from './fixture.js';

const INITIAL_COMMIT = 'mkdir -p in out/deep; echo 1 | tee a b in/c out/d out/deep/e; commit';
const UNUSUAL_NAMES = [
  'with space',
  'new\nline',
  '-dash',
  '*',
  ':(top)x',
  'caf\xe9/\xff',
  'tab\t"quote\\',
  'cr\r',
];
const SUBMODULE = `git init -q sub; (cd sub; echo 1 >s; commit); commit; (cd sub; echo 2 >s)`;

async function commitPaths(fixture, paths, repo) {
  repo ??= await fixture.repo();
  const { branch, head } = await repo.getHeadState();
  const commit = await repo.buildCommit(head, toDiskFiles(paths), 'Auto-commit\n\nHive-Actor: alice');
  expect(await repo.moveHead(branch, head, commit)).toBe(true);
  return commit;
}

test.each([
  ['no commits yet', '', 'mkdir d; echo 1 >d/a', ['d/a']],
  [
    'edits and deletes',
    INITIAL_COMMIT,
    'echo 2 >a; rm -r out; chmod +x b; ln -s a l',
    ['a', 'b', 'l', 'out/d', 'out/deep/e'],
  ],
  ['the last file deleted', 'echo 1 >a; commit', 'rm a', ['a']],
  ['names that sort around a directory', INITIAL_COMMIT, 'echo 1 | tee in.x in0 in-', ['in.x', 'in0', 'in-']],
  ['a file that became a directory', INITIAL_COMMIT, 'rm a; mkdir a; echo 1 >a/x', ['a/x', 'a']],
  [
    'a file that became a directory, with only the new path listed',
    INITIAL_COMMIT,
    'rm a; mkdir a; echo 1 >a/x',
    ['a/x'],
  ],
  [
    'a directory that became a file',
    INITIAL_COMMIT,
    'rm -r out; echo 1 >out',
    ['out', 'out/d', 'out/deep/e'],
  ],
  [
    'a directory that became a symlink',
    INITIAL_COMMIT,
    'rm -r in; echo 1 >out/c; ln -s out in',
    ['in/c', 'in', 'out/c'],
  ],
  ['index v4', `${INITIAL_COMMIT}; git update-index --index-version 4`, 'echo 2 >a', ['a']],
  ['a split index', `git config core.splitIndex true; ${INITIAL_COMMIT}`, 'echo 2 | tee a n', ['a', 'n']],
  ['a sparse checkout', `${INITIAL_COMMIT}; git sparse-checkout set in`, 'echo 2 >in/c', ['in/c', 'out/d']],
  [
    'a sparse index',
    `${INITIAL_COMMIT}; git sparse-checkout set --sparse-index in`,
    'echo 2 >in/n',
    ['in/n', 'out/d'],
  ],
  [
    'a submodule',
    `${INITIAL_COMMIT}; ${SUBMODULE}; git config diff.ignoreSubmodules dirty`,
    'echo 2 >a',
    ['a', 'sub', 'sub/s'],
  ],
  [
    'a clean filter',
    `git config filter.up.clean 'tr a-z A-Z'; echo '*.u filter=up' >.gitattributes; commit`,
    'echo x >f.u',
    ['f.u'],
  ],
  [
    'autocrlf',
    `printf '1\\r\\n' >old; commit; git config core.autocrlf true`,
    `printf '2\\r\\n' | tee old new`,
    ['old', 'new'],
  ],
  [
    'core.fileMode=false',
    'echo 1 >x; chmod +x x; commit; git config core.fileMode false',
    'echo 2 | tee x y; chmod -x x; chmod +x y',
    ['x', 'y'],
  ],
  [
    'skip-worktree and assume-unchanged files',
    `${INITIAL_COMMIT}; git update-index --skip-worktree a; git update-index --assume-unchanged b`,
    'echo 2 | tee a b n',
    ['a', 'b', 'n'],
  ],
  [
    'many files',
    INITIAL_COMMIT,
    'mkdir m; for i in $(seq 200); do echo $i >m/$i; done',
    Array.from({ length: 200 }, (_, i) => `m/${i + 1}`),
  ],
])('matches git commit: %s', async (_, setupScript, change, paths) => {
  const fixture = makeRepo(setupScript);
  fixture.sh(change);
  const expected = fixture.sh(
    'cp -a . ../reference; cd ../reference; commit; git rev-parse HEAD^{tree}; git ls-files -sv',
  );
  await commitPaths(fixture, paths);
  expect(fixture.sh('git rev-parse HEAD^{tree}; git ls-files -sv')).toBe(expected);
  expect(fixture.sh('git diff-index --ignore-submodules HEAD; git status -s; ls .git/hive/tmp')).toBe('');
  fixture.sh('git fsck --strict');
});

test.each(['sha1', 'sha256'])('treats special characters in paths literally, with %s', async (format) => {
  const fixture = makeRepo(INITIAL_COMMIT, `--object-format=${format}`);
  for (const name of [...UNUSUAL_NAMES, 'unrelated']) fixture.write(name, name);
  const repo = await fixture.repo();
  expect((await repo.listDirtyPaths(UNUSUAL_NAMES)).sort()).toEqual([...UNUSUAL_NAMES].sort());
  const commit = await commitPaths(fixture, UNUSUAL_NAMES);
  expect(await repo.listDirtyPaths()).toEqual(['unrelated']);
  expect((await repo.diff(fixture.id('HEAD~'), commit)).sort()).toEqual([...UNUSUAL_NAMES].sort());
  expect((await repo.checkout(commit, UNUSUAL_NAMES)).map(({ bytes }) => bytes.toString('latin1'))).toEqual(
    UNUSUAL_NAMES,
  );
  for (const name of UNUSUAL_NAMES)
    expect(await (await fixture.open()).listCommitsForPath(name)).toEqual([commit]);
});

test('preserves other staged changes, commits a listed ignored file, and writes the reflog', async () => {
  const fixture = makeRepo(
    `echo secret >.gitignore; ${INITIAL_COMMIT}; echo 2 >b; git add b; echo 3 | tee b a secret`,
  );
  const commit = await commitPaths(fixture, ['a', 'secret']);
  expect(fixture.sh('git status -s; git show :b; git show --format= --name-only')).toBe('MM b\n2\na\nsecret');
  expect(fixture.id('HEAD@{0}')).toBe(commit);
  const repo = await fixture.repo();
  expect(await repo.buildCommit(commit, toDiskFiles(['a', 'missing', 'in']), 'Nothing')).toBeNull();
  expect(await repo.moveHead('main', commit, commit, ['b'])).toBe(true);
  expect(fixture.sh('git status -s; stat -c %a .git/hive/tmp')).toBe(' M b\n700');
});

test.each([
  ['edited', 'echo 3 >a', ' M a'],
  ['made executable', 'chmod +x a', ' M a'],
  ['deleted', 'rm a', ' D a'],
  ['replaced with a directory', 'rm a; mkdir a; echo 3 >a/x', ' D a'],
  ['recreated', 'echo 3 >b', '?? b'],
])('the index matches the commit if a file is %s after buildCommit', async (_, change, status) => {
  const fixture = makeRepo(`${INITIAL_COMMIT}; echo 2 | tee a in/c; rm b`);
  const [repo, head] = [await fixture.repo(), fixture.id()];
  const commit = await repo.buildCommit(head, toDiskFiles(['a', 'b', 'in/c']), 'Auto-commit');
  fixture.sh(change);
  expect(await repo.moveHead('main', head, commit)).toBe(true);
  expect(fixture.sh('git diff-files --name-only in; git write-tree')).toBe(fixture.id('HEAD^{tree}'));
  expect(fixture.sh('git status -s')).toContain(status);
});

test('a commit writes the index once, and does not list it', async () => {
  const fixture = makeRepo(`${INITIAL_COMMIT}; echo 2 >a`);
  const repo = await fixture.repo();
  await commitPaths(fixture, ['a'], repo);
  fixture.sh('echo 3 >a; git config --global trace2.eventTarget ~/trace');
  await commitPaths(fixture, ['a'], repo);
  await repo.getHeadState();
  const events = readFileSync(`${fixture.home}/trace`, 'utf8').trim().split('\n').map(JSON.parse);
  // Temporary indexes have one entry; the real index has five.
  const fullIndexEvents = events.filter(({ key, value }) => key?.endsWith('/cache_nr') && value === '5');
  expect(fullIndexEvents.map(({ key }) => key.split('/')[0])).toEqual(['read', 'write', 'read']);
});

test('detects index flags and unmerged entries added between commits', async () => {
  const fixture = makeRepo(`${INITIAL_COMMIT}; echo 2 >a`);
  const repo = await fixture.repo();
  const commitAndListPaths = async (script, paths) => {
    fixture.sh(script);
    await commitPaths(fixture, paths, repo);
    return fixture.sh('git show --format= --name-only');
  };
  await commitPaths(fixture, ['a'], repo);
  expect(
    await commitAndListPaths('git update-index --assume-unchanged b; echo 3 | tee a b', ['a', 'b']),
  ).toBe('a');
  expect(await commitAndListPaths('git update-index --no-assume-unchanged b', ['b'])).toBe('b');
  // Git skips a file outside a sparse checkout only while it is absent from disk.
  const sparse = 'git sparse-checkout set in; mkdir -p out; echo 1 | tee a out/d';
  expect(await commitAndListPaths(sparse, ['a', 'out/d'])).toBe('a');
  expect(await commitAndListPaths('echo 4 >out/d', ['out/d'])).toBe('out/d');
  fixture.sh(`printf '100644 %s 2\\tclash\\n' $(git rev-parse :a) | git update-index --index-info`);
  expect((await repo.getHeadState()).operation).toBe('unmerged files');
});

test('reports progress for a large commit', async () => {
  const fixture = makeRepo(INITIAL_COMMIT);
  const paths = Array.from({ length: 1100 }, (_, index) => `deleted/${index}`);
  for (const path of ['first', 'last']) fixture.write(path, path);
  const progressReports = [];
  const repo = await fixture.repo();
  const commit = await repo.buildCommit(
    fixture.id(),
    toDiskFiles(['last', ...paths, 'first']),
    'Many',
    (...counts) => progressReports.push(counts.join('/')),
  );
  expect([progressReports.length, progressReports.at(-1)]).toEqual([3, '1102/1102']);
  expect(await repo.diff(fixture.id(), commit)).toEqual(['first', 'last']);
});

test('moves the branch of a linked worktree', async () => {
  const main = makeRepo(`${INITIAL_COMMIT}; git worktree add -q ../linked; echo 2 >../linked/a`);
  const commit = await commitPaths(main.inDirectory('linked'), ['a']);
  expect([main.id('linked'), main.id('main')]).toEqual([commit, main.id('linked~')]);
  expect(main.sh('git status -s; git -C ../linked status -s')).toBe('');
});

test('honors commit.gpgSign, and reports a failing signer', async () => {
  const fixture = makeRepo(
    `${INITIAL_COMMIT}; echo 2 >a; git config commit.gpgSign true; git config gpg.program ../sign`,
  );
  fixture.write(
    '../sign',
    `#!/bin/sh\ncat >/dev/null; printf '\\n[GNUPG:] SIG_CREATED \\n' >&2; echo signature\n`,
  );
  await expect(commitPaths(fixture, ['a'])).rejects.toThrow(/sign/);
  fixture.sh('chmod +x ../sign');
  expect(fixture.sh(`git cat-file commit ${await commitPaths(fixture, ['a'])}`)).toContain(
    'gpgsig signature',
  );
});

test('runs no hook or fsmonitor, and ignores inherited Git variables', async () => {
  const fixture =
    makeRepo(`${INITIAL_COMMIT}; echo 2 >a; cd .git/hooks; printf '#!/bin/sh\\ntouch ~/ran' >run; chmod +x run
    for hook in pre-commit post-commit reference-transaction post-index-change; do ln -s run $hook; done
    git config core.fsmonitor "$PWD/run"`);
  vi.stubEnv('GIT_DIR', '/nowhere');
  vi.stubEnv('GIT_INDEX_FILE', `${fixture.home}/ran`);
  await commitPaths(fixture, ['a']);
  expect(await (await fixture.repo()).listDirtyPaths()).toEqual([]);
  expect(existsSync(`${fixture.home}/ran`)).toBe(false);
});

test.each([
  ['the index is locked', 'touch .git/index.lock'],
  ['the branch is locked', 'touch .git/refs/heads/main.lock || touch .git/reftable/tables.list.lock'],
  ['the branch has moved', 'git commit -q --allow-empty -m other'],
  ['another branch is checked out', 'git switch -qc other'],
  ['HEAD is detached', 'git switch -q --detach'],
])('moveHead changes nothing when %s', async (_, interference) => {
  const fixture = makeRepo(`${INITIAL_COMMIT}; echo 2 >a`);
  const [repo, head] = [await fixture.repo(), fixture.id()];
  const commit = await repo.buildCommit(head, toDiskFiles(['a']), 'Auto-commit');
  fixture.sh(interference);
  const getState = () => fixture.sh('git show-ref; cksum .git/index; find .git -name "*.lock"');
  const before = getState();
  expect(await repo.moveHead('main', head, commit)).toBe(false);
  expect(getState()).toBe(before);
});

test.each(['set in', 'set --sparse-index in', 'set --no-cone "/*" "!/out/"'])(
  'moves to a commit that changes paths outside a sparse checkout: %s',
  async (mode) => {
    const fixture =
      makeRepo(`${INITIAL_COMMIT}; git switch -qc peer; echo 2 | tee out/d out/new in/new; git rm -q out/deep/e
      commit; git switch -q main; git sparse-checkout ${mode}`);
    const repo = await fixture.repo();
    expect(await repo.findSparseExcluded(['n', 'in/new', 'in/x/y', 'out/d', 'out/new'])).toEqual([
      'out/d',
      'out/new',
    ]);
    fixture.sh('echo 2 >in/new');
    expect(await repo.moveHead('main', fixture.id(), fixture.id('peer'))).toBe(true);
    expect(fixture.sh('git status -s; git ls-files -t out in')).toBe('H in/c\nH in/new\nS out/d\nS out/new');
  },
);

test('a started moveHead completes after kill -9 of its caller', async () => {
  const fixture =
    makeRepo(`${INITIAL_COMMIT}; git switch -qc peer; echo 2 >a; commit; git switch -q main; echo 2 >a
    echo 'a filter=gate' >.git/info/attributes
    git config filter.gate.clean 'touch ~/waiting; while [ -d ~ ] && [ ! -e ~/go ]; do sleep 0.02; done; echo noise >&2; cat'`);
  const contents = `import { openRepo } from './src/git/open-repo.ts';
    await (await openRepo(process.cwd())).repo.moveHead('main', '${fixture.id()}', '${fixture.id('peer')}');`;
  const outfile = `${fixture.home}/mover.mjs`;
  await build({
    stdin: { contents, resolveDir: process.cwd() },
    bundle: true,
    platform: 'node',
    format: 'esm',
    outfile,
  });
  const caller = spawn(process.execPath, [outfile], { cwd: fixture.dir, detached: true, stdio: 'ignore' });
  await waitUntil(() => existsSync(`${fixture.home}/waiting`));
  process.kill(-caller.pid, 'SIGKILL');
  fixture.sh('touch ~/go');
  await waitUntil(() => !existsSync(`${fixture.dir}/.git/index.lock`));
  expect(fixture.id()).toBe(fixture.id('peer'));
  expect(fixture.sh('git status -s; find .git -name "*.lock"')).toBe('');
});
