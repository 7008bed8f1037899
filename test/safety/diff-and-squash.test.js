import { expect, test } from 'vitest';
import { getGitOutput, listHiveCommits } from '../support/git-history.js';
import { waitUntil } from '../support/environment.js';
import { buildFiles, createMount, createTeam } from './support.js';

const getChangedLines = (patch) => patch.split('\n').filter((line) => /^[-+](?![-+])/.test(line));

test("hive diff shows one actor's task, committed or not, without others' lines", async () => {
  const { alice, bob } = await createMount(buildFiles(['a.txt', 'b.txt']));
  await alice('hive claim b.txt --intent Earlier; echo earlier >> b.txt; hive release');
  await alice('hive claim a.txt --intent Current; sed -i s/one/FIRST/ a.txt; hive release');
  await bob('sed -i s/three/BOB/ a.txt; hive commit');
  await alice('sed -i s/five/LAST/ a.txt; echo new > new.txt');
  expect(getChangedLines(await bob('hive diff --actor alice'))).toEqual([
    '-one',
    '+FIRST',
    '-five',
    '+LAST',
    '+new',
  ]);
  expect(getChangedLines(await bob('hive diff'))).toEqual(['-three', '+BOB']);
  await bob('hive diff --actor alice | git apply --reverse --check');
});

test('hive squash makes one commit of each task, with its own lines, and keeps the tree', async () => {
  const mount = await createMount(buildFiles(['shared.txt', 'a.txt']));
  await mount.alice('hive claim a.txt --intent "Add tests for a.txt"; echo test >> a.txt; hive release');
  for (const round of [1, 2]) {
    await mount.alice(`sed -i '1s/$/ ${round}/' shared.txt; echo ${round} > ${round}.txt; hive commit`);
    await mount.bob(`sed -i '5s/$/ ${round}/' shared.txt; hive commit`);
  }
  await mount.carol('echo draft > draft.txt; git add draft.txt; rm draft.txt');
  const tree = await getGitOutput(mount, 'rev-parse', 'HEAD^{tree}');
  expect(await mount.bob('hive squash')).toBe('Folded 5 commits into 3.\n');
  expect(await listHiveCommits(mount)).toMatchObject([
    { actor: 'alice', subject: 'Add tests for a.txt' },
    { actor: 'alice', files: ['1.txt', '2.txt', 'shared.txt'] },
    { actor: 'bob', subject: 'Update shared.txt' },
  ]);
  expect(getChangedLines(await getGitOutput(mount, 'show'))).toEqual(['-five', '+five 1 2']);
  await mount.bob('hive squash -m "All of it"');
  expect(await getGitOutput(mount, 'log', '--format=%s')).toBe('All of it\nStart');
  expect(await getGitOutput(mount, 'rev-parse', 'HEAD^{tree}')).toBe(tree);
});

test('hive squash skips pushed and manual commits', async () => {
  const mount = await createMount(buildFiles(['a.txt']));
  const buildCommitScript = (text) => `echo ${text} >> a.txt; hive commit -m ${text}`;
  await mount.alice(
    `${buildCommitScript('Pushed')}; git update-ref refs/remotes/origin/main HEAD; ${buildCommitScript('A')}; ${buildCommitScript('B')}`,
  );
  await mount.alice('hive squash -m Folded; git commit --allow-empty -m Manual');
  expect((await mount.alice.tryRun('hive squash')).stderr).toContain('nothing to squash');
  expect(await getGitOutput(mount, 'log', '--format=%s')).toBe('Manual\nFolded\nPushed\nStart');
});

test('fifty commits from two machines are squashed into two on both', { timeout: 240_000 }, async () => {
  const [host, member] = await createTeam(buildFiles(['a.txt', 'b.txt']), ['--quiet-ms', '0']);
  const buildSaveLoopScript = (path) => `for n in $(seq 25); do
    echo $n >> ${path}; until [ "$(git show HEAD:${path} | tail -1)" = $n ]; do sleep 0.05; done
  done; hive sync`;
  await Promise.all([host.alice(buildSaveLoopScript('a.txt')), member.bob(buildSaveLoopScript('b.txt'))]);
  expect(await host.alice('hive squash')).toBe('Folded 50 commits into 2.\n');
  const head = await getGitOutput(host, 'rev-parse', 'HEAD');
  await waitUntil(async () => expect(await getGitOutput(member, 'rev-parse', 'HEAD')).toBe(head));
  expect(await member.bob('git status --porcelain; tail -qn1 a.txt b.txt')).toBe('25\n25\n');
  expect(getChangedLines(await member.bob('hive diff --actor bob'))).toHaveLength(25);
});
