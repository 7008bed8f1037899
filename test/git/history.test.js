import { expect, test } from 'vitest';
import { makeRepo } from './fixture.js';

const BASE = `seq 9 | tee a yarn.lock; seq 20 30 >b; printf '\\0\\n' | cat - a >bin; mkdir d; echo 1 >d/x; commit; git tag base`;
const LIST_FILES = 'git ls-tree -r --name-only';

test.each([
  ['separate lines', 'sed -i 1s/1/o/ a', 'sed -i 9s/9/t/ a', [], ['a']],
  ['a rename and an edit', 'git mv b moved', 'sed -i 1s/2/t/ b', [], ['moved']],
  ['the same line', 'sed -i 1s/^/o/ a b', 'sed -i 1s/1/t/ a; echo t >>b', ['a'], ['b']],
  ['a lock file', 'sed -i 1s/1/o/ yarn.lock', 'sed -i 9s/9/t/ yarn.lock', ['yarn.lock'], []],
  ['a binary file', 'sed -i 2s/1/o/ bin', 'sed -i 9s/8/t/ bin', ['bin'], []],
  ['a delete and an edit', 'rm a', 'echo t >>a', ['a'], []],
  ['an edit and a delete', 'echo o >>a', 'rm a', ['a'], []],
  [
    'an overlap in a renamed file',
    'sed -i 1s/2/o/ b',
    'git mv b moved; sed -i 1s/2/t/ moved',
    ['b'],
    ['moved'],
  ],
  ['our file, their directory', 'echo o >n', 'mkdir n; echo t >n/x', ['n/x'], []],
  ['our directory, their file', 'echo o >d/y', 'rm -r d; echo t >d', ['d'], ['d/x']],
])('merges %s', async (_, ourChange, theirChange, conflicts, changed) => {
  const fixture = makeRepo(
    `${BASE}; ${theirChange}; commit; git tag theirs; git reset -q --hard base; ${ourChange}; commit`,
  );
  const [base, ours, theirs] = [fixture.id('base'), fixture.id(), fixture.id('theirs')];
  const repo = await fixture.repo();
  const merged = await repo.merge({
    base,
    ours,
    theirs,
    parents: [ours, theirs],
    describe: { message: 'Merge' },
  });
  expect(merged).toMatchObject({ conflicts, changed });
  expect(fixture.sh(`git grep -c '<<<<' ${merged.commit} || true; git status -s`)).toBe('');
  expect(fixture.id(`${merged.commit}^@`)).toBe(`${ours}\n${theirs}`);
});

test('replays one commit on another, with its author and message, and picks paths', async () => {
  const fixture = makeRepo(`${BASE}; echo 1 >skipped; commit; echo 1 >taken; git add -A
    git commit -qm Take -m 'Hive-Actor: zoë' --author 'Ann <ann@example.com>' --date '2001-02-03 04:05 +0100'`);
  const [ours, base, theirs] = [fixture.id('base'), fixture.id('HEAD~'), fixture.id()];
  const repo = await fixture.repo();
  const { commit, changed } = await repo.merge({
    base,
    ours,
    theirs,
    parents: [ours],
    describe: { like: theirs },
  });
  expect(changed).toEqual(['taken']);
  const describeCommit = (id) => fixture.sh(`git log -1 --format='%an %ae %ai %B' ${id}`);
  expect(describeCommit(commit)).toBe(describeCommit(theirs));
  expect(await repo.listCommits(ours, commit)).toEqual([
    { id: commit, parents: [ours], subject: 'Take', actors: ['zoë'], paths: ['taken'] },
  ]);
  expect(fixture.sh(`${LIST_FILES} ${await repo.pickPaths(null, theirs, ['d/x', 'none'], 'Pick')}`)).toBe(
    'd/x',
  );
  expect(await repo.diff(theirs, await repo.pickPaths(theirs, ours, ['taken'], 'Drop'))).toEqual(['taken']);
  expect(await repo.pickPaths(theirs, ours, ['a'], 'Same')).toBeNull();
  await repo.retainCommit(commit);
  fixture.sh('git gc -q --prune=now');
  expect(await repo.hasCommit(commit)).toBe(true);
});

test('reads history across a merge', async () => {
  const fixture =
    makeRepo(`echo 1 >a; commit one; git switch -qc side; echo s >s; commit side; git switch -q main
    echo 2 >a; commit two; git merge -q --no-commit side; echo evil >e; commit merge; git commit -q --allow-empty -m empty`);
  const [repo, head, root] = [await fixture.repo(), fixture.id(), fixture.id('side~')];
  const summarizeLog = async (...args) =>
    (await repo.listCommits(...args)).map(({ subject, paths }) => `${subject}:${paths}`);
  expect(await summarizeLog(null, head)).toEqual(['one:a', 'two:a', 'side:s', 'merge:', 'empty:']);
  expect(await summarizeLog(root, head, 2)).toEqual(['merge:', 'empty:']);
  expect(await repo.listRootCommits(head)).toEqual([root]);
  expect(await repo.findMergeBase(fixture.id('HEAD~2'), fixture.id('side'))).toBe(root);
  expect(await repo.findMergeBase(head, await repo.pickPaths(null, head, ['a'], 'Unrelated'))).toBeNull();
  expect(await repo.isAncestor(root, head)).toBe(true);
  expect(await repo.isAncestor(head, head)).toBe(true);
  expect(await repo.isAncestor(head, root)).toBe(false);
  const listAddedFiles = async (commits) => {
    const added = [];
    for await (const { path, bytes, previous } of repo.readAddedFiles(commits))
      added.push(`${path} ${bytes} ${previous}`);
    return added;
  };
  const all = await repo.listCommits(fixture.id('side'), head);
  expect(await listAddedFiles(all)).toEqual(['a 2\n 1\n', 'e evil\n null']);
  expect(await listAddedFiles(all.filter(({ subject }) => subject === 'merge'))).toEqual(['e evil\n null']);
});

test.each([1, 150])('transfers a commit of %i files in a pack', async (count) => {
  const fixture = makeRepo(
    `${BASE}; git clone -q . ../peer; for i in $(seq ${count}); do echo n$i >d/$i; done; commit`,
  );
  const [repo, peer, head] = [await fixture.repo(), await fixture.inDirectory('peer').repo(), fixture.id()];
  const pack = await repo.pack(head, ['f'.repeat(40), fixture.id('base')]);
  expect(pack.readUInt32BE(8)).toBe(count + 3);
  await expect(peer.unpack(pack.subarray(0, -30))).rejects.toThrow(/index-pack/);
  expect(await peer.hasCommit(head)).toBe(false);
  await peer.unpack(pack);
  expect(await peer.hasCommit(head)).toBe(true);
});

test('truncates an overlong actor name in a trailer', async () => {
  const fixture = makeRepo(`git commit -q --allow-empty -m Work -m 'Hive-Actor: ${'x'.repeat(100)}'`);
  expect(await (await fixture.repo()).listCommits(null, fixture.id())).toMatchObject([
    { actors: ['x'.repeat(64)] },
  ]);
});

test('rejects a pack whose tree has a .git entry', async () => {
  const fixture = makeRepo(`${BASE}; git clone -q . ../peer`);
  const commit = fixture.sh(
    `git commit-tree -m bad $(printf '100644 blob %s\\t.git' $(git rev-parse :a) | git mktree)`,
  );
  const [pack, peer] = [
    await (await fixture.repo()).pack(commit, []),
    await fixture.inDirectory('peer').repo(),
  ];
  await expect(peer.unpack(pack)).rejects.toThrow(/\.git/);
  expect(await peer.hasCommit(commit)).toBe(false);
});

test('a pack with comparedTo suffices to diff the commits in an empty repo', async () => {
  const fixture = makeRepo(`${BASE}; git init -q ../empty; rm -r d a; mkdir -p a/b; echo 1 >a/b/c; commit`);
  const [base, head, reader] = [fixture.id('base'), fixture.id(), await fixture.inDirectory('empty').repo()];
  await reader.unpack(await (await fixture.repo()).pack(head, [base], base));
  expect(await reader.diff(base, head)).toEqual(['a', 'a/b/c', 'd/x']);
  expect(await reader.hasCommit(head)).toBe(false);
});

test('pushes, sets the upstream, fetches, and never forces', async () => {
  const fixture = makeRepo(`${BASE}; git init -q --bare ../remote`);
  const repo = await fixture.repo();
  await expect(repo.push('main', fixture.id())).rejects.toThrow(/no remote/);
  fixture.sh('git remote add origin ../remote');
  expect(await repo.getUpstream('main')).toBeNull();
  expect(await repo.push('main', fixture.id())).toBe('pushed');
  expect(await repo.getUpstream('main')).toMatchObject({
    name: 'origin/main',
    head: fixture.id(),
    ahead: 0,
    behind: 0,
  });

  fixture.sh(
    'git clone -q ../remote ../peer; (cd ../peer; echo p >p; commit; echo q >p; commit; git push -q); echo m >m; commit',
  );
  expect(await repo.push('main', fixture.id())).toBe('behind');
  await repo.fetchUpstream('main');
  expect(await repo.getUpstream('main')).toMatchObject({
    head: fixture.inDirectory('peer').id(),
    ahead: 1,
    behind: 2,
  });
  expect(await repo.push('main', fixture.id())).toBe('behind');

  fixture.sh('git switch -qc topic origin/main; echo t >t; commit');
  await expect(repo.push('topic', fixture.id())).rejects.toThrow(/another name/);
  fixture.sh(
    `git branch --unset-upstream; cd ../remote/hooks; printf '#!/bin/sh\\necho frozen; exit 1' >update; chmod +x update`,
  );
  await expect(repo.push('topic', fixture.id())).rejects.toThrow(/frozen/);
});

test("uses the user's ssh command, with no terminal or askpass to prompt on", async () => {
  const fixture = makeRepo(`${BASE}; git remote add origin mock:repo; git config ssh.variant simple
    git config core.sshCommand 'true </dev/tty || echo "no tty, askpass $SSH_ASKPASS_REQUIRE" >&2; false'`);
  await expect((await fixture.repo()).push('main', fixture.id())).rejects.toThrow(/no tty, askpass never/);
});

test('lists unpushed commits, and reads full messages in order', async () => {
  const fixture = makeRepo(`for name in one two three; do echo $name >a; commit "$name"$'\\n\\nZoë'; done
    git update-ref refs/remotes/origin/main HEAD~2; git commit -q --allow-empty --allow-empty-message -m ''`);
  const repo = await fixture.repo();
  const [empty, three, two, one] = fixture.sh('git rev-list HEAD').split('\n');
  const unknown = 'f'.repeat(40);
  for (const [excluded, expected] of [
    [undefined, [two, three]],
    [[unknown, two], [three]],
    [[empty], []],
  ])
    expect((await repo.listUnpushedCommits(three, 9, excluded)).map(({ id }) => id)).toEqual(expected);
  await expect(repo.listUnpushedCommits(unknown, 9)).rejects.toThrow(/bad object/);
  expect(await repo.readCommitMessages([one, empty, three, one])).toEqual([
    'one\n\nZoë\n',
    '',
    'three\n\nZoë\n',
    'one\n\nZoë\n',
  ]);
  expect(await repo.readCommitMessages([])).toEqual([]);
  await expect(repo.readCommitMessages([unknown])).rejects.toThrow(/bad object/);
});

test('detects a stash from a linked worktree', async () => {
  const fixture = makeRepo(`${BASE}; git worktree add -q ../linked`);
  const repo = await fixture.inDirectory('linked').repo();
  for (const [script, expected] of [
    ['git branch refs/stash', false],
    ['git branch -D refs/stash; echo 2 >a; git stash', true],
    ['git pack-refs --all', true],
    ['git stash drop', false],
  ]) {
    fixture.sh(script);
    expect(await repo.hasStash()).toBe(expected);
  }
});
