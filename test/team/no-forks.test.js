import { expect, test } from 'vitest';
import { createTestEnvironment } from '../support/environment.js';
import {
  createTeam,
  runHive,
  runShell,
  waitForConvergence,
  waitForFile,
  waitForStatus,
} from './support/team.js';

test('a commit that waits for a claim delays no save, and forks no file', async () => {
  const { ann, ben, machines } = await createTeam(createTestEnvironment(), {
    files: { f: 'f\n', g: 'g\n' },
    prepare: (repo, name) =>
      name === 'ann' &&
      runShell(repo, 'git switch -qc topic; echo topic >> f; git commit -qam F; git switch -q main'),
  });
  await runHive(ben, ['claim', 'f']);
  await waitForStatus(ann, { claims: [{ path: 'f' }] });
  await runShell(ann, 'git merge -q topic');
  await waitForStatus(ann, { syncDetail: expect.stringContaining('waits for') });
  for (const line of ['one', 'two']) {
    await runShell(ann, `echo ${line} >> g`, 'second');
    await waitForStatus(ann, { locks: [], uncommitted: [] });
  }
  await waitForFile(ben, 'g', 'g\none\ntwo\n');
  await runShell(ben, 'until echo three >> g; do :; done 2> /dev/null');
  await waitForFile(ann, 'g', 'g\none\ntwo\nthree\n');

  await runHive(ben, ['release']);
  await waitForConvergence(machines);
  for (const machine of machines) {
    expect([await machine.read('f'), await machine.read('g')]).toEqual([
      'f\ntopic\n',
      'g\none\ntwo\nthree\n',
    ]);
    expect((await machine.getStatus()).conflicts).toEqual([]);
  }
});

test('every successful read-modify-write of contending actors on two machines stays in the tree', async () => {
  const files = { f0: '', f1: '', f2: '' };
  const { ann, machines } = await createTeam(createTestEnvironment(), { files });
  const createScript = (actor) => `
    for index in 0 1 2 3 4 5; do
      until { old=$(cat f$((index % 3))) && printf '%s\\n' $old ${actor}-$index > f$((index % 3)); } 2> /dev/null
      do sleep 0.05; done
      echo ${actor}-$index
    done`;
  const results = await Promise.all(
    ['a', 'b', 'c', 'd', 'e', 'f'].map((actor, index) =>
      runShell(machines[index % 2], createScript(actor), actor),
    ),
  );
  await waitForConvergence(machines);
  const splitWords = (text) => text.trim().split(/\s+/).sort();
  expect(splitWords((await runShell(ann, 'cat f0 f1 f2')).stdout)).toEqual(
    splitWords(results.map(({ stdout }) => stdout).join('')),
  );
});
