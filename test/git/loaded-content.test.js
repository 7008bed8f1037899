import { spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { lstatSync, readFileSync, readlinkSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { ignoreMissing } from '../../src/core/read-if-present.ts';
import { makeRepo } from './fixture.js';

const MIB = 1 << 20;
/** Enough files for a batch to bypass the temporary worktree where no conversion applies. */
const PADDING_PATHS = Array.from({ length: 20 }, (_, index) => `padding/${index}`);
const UPPERCASE_FILTER = `git config filter.up.clean 'tr a-z A-Z'`;
/** A long-running filter that prepends the file `key` from its working directory. */
const PROCESS_FILTER = `
const { readFileSync, readSync, writeSync } = require('node:fs');
const read = (size) => {
  const buffer = Buffer.alloc(size);
  if (readSync(0, buffer) === 0) process.exit();
  return buffer.toString();
};
const readPackets = () => {
  const size = parseInt(read(4), 16);
  return size ? [read(size - 4), ...readPackets()] : [];
};
const writePackets = (...packets) =>
  writeSync(1, packets.map((text) => (text.length + 4).toString(16).padStart(4, '0') + text).join('') + '0000');
readPackets(), writePackets('git-filter-server', 'version=2');
readPackets(), writePackets('capability=clean');
for (;;) {
  readPackets();
  const content = readPackets();
  writePackets('status=success'), writePackets(readFileSync('key', 'utf8'), ...content), writePackets();
}`;

function toLoadedFile(path, bytes, mode = '100644') {
  return { path, load: async () => ({ mode, bytes: Buffer.from(bytes) }) };
}

function readContent(directory, path) {
  const file = Buffer.from(`${directory}/${path}`, 'latin1');
  const stats = ignoreMissing(() => lstatSync(file));
  if (stats?.isSymbolicLink()) return { mode: '120000', bytes: readlinkSync(file, 'buffer') };
  return stats?.isFile()
    ? { mode: stats.mode & 0o100 ? '100755' : '100644', bytes: readFileSync(file) }
    : null;
}

/** Applies `change` to a copy of the repo, and compares `git add` there with loading the copy's files. */
async function expectSameTreeAsGitAdd(fixture, change, paths) {
  const expected = fixture.sh(
    `cp -a . ../reference; cd ../reference; { ${change}; } >/dev/null; git add -A; git write-tree`,
  );
  const repo = await fixture.repo();
  const files = paths.map((path) => ({
    path,
    load: async () => readContent(`${fixture.home}/reference`, path),
  }));
  const commit = await repo.buildCommit((await repo.getHeadState()).head, files, 'Auto-commit');
  expect(fixture.sh(`git ls-tree -r ${commit}`)).toBe(
    fixture.sh(`git -C ../reference ls-tree -r ${expected}`),
  );
  expect(fixture.sh('git fsck --strict --no-dangling 2>/dev/null; ls .git/hive/tmp')).toBe('');
}

describe.each([
  ['a small batch', []],
  ['a large batch', PADDING_PATHS],
])('in %s', (_, paddingPaths) => {
  const addPadding = `mkdir -p padding; for path in ${paddingPaths.join(' ')}; do echo $path >$path; done`;

  test.each([
    ['modes and deletes', 'echo 1 | tee a b c; commit', ': >a; chmod +x b; rm c; ln -s a l', 'a b c l'],
    ['a path that is a directory on disk', 'mkdir a; echo 1 >a/x', 'rm -r a; echo 2 >a', 'a'],
    ['a path below a symlink on disk', 'ln -s .git d', 'rm d; mkdir d; echo 2 >d/x', 'd/x'],
    ['a file replaced by a directory', 'echo 1 >a; commit', 'rm a; mkdir a; echo 2 >a/x', 'a/x'],
    ['a directory replaced by a file', 'mkdir d; echo 1 >d/x; commit', 'rm -r d; echo 2 >d', 'd d/x'],
    [
      'a filter script with a relative path',
      `printf '#!/bin/sh\\necho "$1"; cat "$(git rev-parse --show-toplevel)/key" -' >clean; chmod +x clean; echo k >key
      mkdir d; echo '*.u filter=my.f' >d/.gitattributes; commit; git config filter.my.f.clean './clean %f'`,
      'echo x | tee d/f.u f.u',
      'd/f.u f.u',
    ],
    [
      'a process filter',
      `echo k >key; echo '*.u filter=p' >.gitattributes; commit; git config filter.p.required true
      cat >../filter.cjs <<'END'\n${PROCESS_FILTER}\nEND\ngit config filter.p.process '${process.execPath} ../filter.cjs'`,
      'echo x | tee f.u g.u',
      'f.u g.u',
    ],
    [
      'attributes that are only in the index',
      `${UPPERCASE_FILTER}; echo 'f filter=up' >.gitattributes; commit; git update-index --skip-worktree .gitattributes; rm .gitattributes`,
      'echo x >f',
      'f',
    ],
    [
      'a relative core.attributesFile and info/attributes',
      `${UPPERCASE_FILTER}; echo 'f filter=up' >rules; commit; git config core.attributesFile rules; echo 'g filter=up' >.git/info/attributes`,
      'echo x | tee f g',
      'f g',
    ],
    [
      'autocrlf, with CRLF in the index',
      `printf '1\\r\\n' >old; commit; git config core.autocrlf input`,
      `printf '2\\r\\n' | tee old new; printf '\\0\\r\\n' >bin`,
      'old new bin',
    ],
    [
      'text and eol attributes',
      `printf '1\\r\\n' | tee old t; commit; printf '* text=auto\\nt text\\ne eol=crlf\\nb binary\\n' >.git/info/attributes`,
      `printf '2\\r\\n' | tee old new t e b`,
      'old new t e b',
    ],
    [
      'ident and working-tree-encoding',
      `printf 'i ident\\nw working-tree-encoding=UTF-16LE\\n' >.gitattributes; commit`,
      `echo '$Id: 1 $' >i; printf 'a\\0' >w`,
      'i w',
    ],
    [
      'core.fileMode=false',
      'echo 1 >x; chmod +x x; commit; git config core.fileMode false',
      'echo 2 | tee x y; chmod -x x; chmod +x y',
      'x y',
    ],
    ['core.symlinks=false', 'ln -s a l; commit; git config core.symlinks false', 'rm l; printf b >l', 'l'],
    [
      'names that are not UTF-8',
      `${UPPERCASE_FILTER}; mkdir $'\\xe9'; echo '*.u filter=up' >$'\\xe9'/.gitattributes; commit`,
      `echo x | tee $'\\xe9/\\xff.u' $'\\xe9/new\\nline'`,
      '\xe9/\xff.u \xe9/new\nline',
    ],
    ['SHA-256', 'rm -rf .git; git init -q --object-format=sha256', 'echo 1 >a', 'a'],
    [
      'skip-worktree and assume-unchanged files',
      'echo 1 | tee a b; commit; git update-index --skip-worktree a; git update-index --assume-unchanged b',
      'echo 2 | tee a b n',
      'a b n',
    ],
    [
      'a submodule',
      'git init -q sub; (cd sub; echo 1 >s; commit); commit',
      'echo 2 | tee a sub/s',
      'a sub sub/s',
    ],
    ['a large file', 'echo 1 >a; commit', 'seq 900000 >a', 'a'],
  ])('stores what git add stores: %s', (_, setupScript, change, paths) =>
    expectSameTreeAsGitAdd(makeRepo(setupScript), `${change}; ${addPadding}`, [
      ...paths.split(' '),
      ...paddingPaths,
    ]),
  );

  test('omits invalid paths, and writes nothing through a loaded symlink', async () => {
    const fixture = makeRepo('mkdir ~/outside');
    const invalidPaths = ['.git/x', 'd/.GIT', 'git~1/x', '../../../../../escaped'];
    const files = [
      toLoadedFile('link', `${fixture.home}/outside`, '120000'),
      ...['link/x', ...invalidPaths, ...paddingPaths].map((path) => toLoadedFile(path, 'x')),
    ];
    const repo = await fixture.repo();
    const commit = await repo.buildCommit(null, files, 'Auto-commit');
    expect(await repo.diff(null, commit)).toEqual(['link/x', ...paddingPaths].sort());
    expect(fixture.sh('ls; ls ~/outside')).toBe('');
  });

  test.each([
    ['a failing required filter', 'filter=f', 'filter.f.required true', /filter/],
    ['core.safecrlf', 'eol=crlf', 'core.safecrlf true', /LF would be replaced/],
  ])('fails as git add does: %s', async (_, attribute, setting, message) => {
    const fixture = makeRepo(`echo 'a ${attribute}' >.gitattributes; git config ${setting}`);
    const files = ['a', ...paddingPaths].map((path) => toLoadedFile(path, 'x\n'));
    await expect((await fixture.repo()).buildCommit(null, files, 'Auto-commit')).rejects.toThrow(message);
  });
});

test.skipIf(spawnSync('git', ['lfs', 'version']).status !== 0)(
  'Git LFS stores the whole content if the file on disk is truncated',
  async () => {
    const fixture = makeRepo(`git lfs install --local; git lfs track '*.bin'; commit; echo 1 >a.bin`);
    await expectSameTreeAsGitAdd(fixture, 'seq 50000 >a.bin', ['a.bin']);
    expect(fixture.sh('cat .git/lfs/objects/*/*/* | wc -l')).toBe('50000');
  },
);

test('uses the attributes of a linked worktree, not a loaded .gitattributes, and mixes in disk files', async () => {
  const fixture =
    makeRepo(`${UPPERCASE_FILTER}; echo 1 >a; commit; git worktree add -q ../linked; cd ../linked
    echo '*.u filter=up' >.gitattributes; echo disk | tee disk.u loaded.u`).inDirectory('linked');
  const files = [
    toLoadedFile('.gitattributes', '# empty\n'),
    toLoadedFile('loaded.u', 'loaded'),
    { path: 'disk.u' },
  ];
  const commit = await (await fixture.repo()).buildCommit(fixture.id(), files, 'Auto-commit');
  expect(fixture.sh(`git show ${commit}:{.gitattributes,disk.u,loaded.u}`)).toBe('# empty\nDISK\nLOADED');
});

test('propagates an error from load unchanged', async () => {
  const repo = await makeRepo().repo();
  const error = Object.assign(new Error('load failed'), { code: 'ENOSPC' });
  const file = { path: 'b', load: () => Promise.reject(error) };
  await expect(repo.buildCommit(null, [toLoadedFile('a', 'x'), file], 'Auto-commit')).rejects.toBe(error);
  await expect(repo.prewriteBlob(null, file)).rejects.toBe(error);
});

test('stores loaded content before loading more than 32 MiB beyond one file', async () => {
  const fixture = makeRepo();
  const storedCounts = [];
  const files = [1, 2, 3, 4].map((index) => ({
    path: `f${index}`,
    load: async () => {
      storedCounts.push(Number(fixture.sh('git cat-file --batch-all-objects --batch-check | wc -l')));
      return { mode: '100644', bytes: Buffer.alloc(12 * MIB, index) };
    },
  }));
  await (await fixture.repo()).buildCommit(null, files, 'Auto-commit');
  expect(storedCounts).toEqual([0, 0, 0, 3]);
});

test('prewriteBlob writes a pack, and buildCommit does not store the blob again', async () => {
  const fixture = makeRepo();
  const repo = await fixture.repo();
  const file = toLoadedFile('large', randomBytes(3 * MIB));
  const countObjects = () => fixture.sh(`git count-objects -v | grep -E '^(count|in-pack)'`);
  await repo.prewriteBlob(null, file);
  expect(countObjects()).toBe('count: 0\nin-pack: 1');
  const commit = await repo.buildCommit(null, [file], 'Auto-commit');
  expect(countObjects()).toBe('count: 2\nin-pack: 1');
  expect(fixture.sh(`git cat-file -s ${commit}:large`)).toBe(String(3 * MIB));
});

test.each([
  ['has the old content', 'true', ' M a'],
  ['has other content of the same size', 'echo 3 >a', ' M a'],
  ['is empty', ': >a', ' M a'],
  ['is missing', 'rm a', ' D a'],
  ['is a directory', 'rm a; mkdir a', ' D a'],
  ['matches', 'echo 2 >a', ''],
])('moveHead takes the index entry from the commit if the file on disk %s', async (_, change, status) => {
  const fixture = makeRepo(`echo 1 >a; commit; ${change}`);
  const [repo, head] = [await fixture.repo(), fixture.id()];
  const commit = await repo.buildCommit(head, [toLoadedFile('a', '2\n')], 'Auto-commit');
  expect(await repo.moveHead('main', head, commit)).toBe(true);
  expect([fixture.sh('git show :a'), fixture.sh('git status -s')]).toEqual(['2', status]);
});

test('moveHead leaves a file modified if it is rewritten after it is hashed', async () => {
  const fixture = makeRepo('echo 1 | tee a b; commit; git config core.trustCtime false');
  const [repo, head] = [await fixture.repo(), fixture.id()];
  const commit = await repo.buildCommit(
    head,
    ['a', 'b'].map((path) => toLoadedFile(path, '2\n')),
    'Auto-commit',
  );
  // The filter of `b` rewrites `a` with the same stat data, as a write in the same timestamp tick would, and
  // delays the index write past that tick.
  fixture.sh(`echo 'b filter=f' >.git/info/attributes; echo 2 | tee a b; touch -d '2 seconds' a ~/time
    git config filter.f.clean 'echo 3 >a; touch -r ~/time a; [ -e ~/slept ] || sleep 3; touch ~/slept; cat'`);
  expect(await repo.moveHead('main', head, commit)).toBe(true);
  expect(fixture.sh('git config --unset filter.f.clean; git status -s')).toBe(' M a');
});

test('moveHead succeeds if Git is killed by SIGBUS while it hashes a file', async () => {
  const fixture = makeRepo('echo 1 >a; commit');
  const [repo, head] = [await fixture.repo(), fixture.id()];
  const commit = await repo.buildCommit(head, [toLoadedFile('a', '2\n')], 'Auto-commit');
  // The filter's parent is Git, which gets this signal if a mapped file is truncated.
  fixture.sh(
    `echo 'a filter=f' >.git/info/attributes; git config filter.f.clean 'kill -BUS $PPID'; echo 3 >a`,
  );
  fixture.sh(`touch -d '1 hour ago' a; touch -d '1 hour' .git/index`);
  expect(await repo.moveHead('main', head, commit)).toBe(true);
  expect(fixture.sh('git config --unset filter.f.clean; git status -s')).toContain(' M a');
});
