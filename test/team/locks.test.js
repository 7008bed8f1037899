import { expect, test } from 'vitest';
import { createTestEnvironment, waitUntil } from '../support/environment.js';
import {
  runHive,
  LONG_DEBOUNCE_FLAGS,
  LINES,
  createTeam,
  runShell,
  waitForFile,
  waitForConvergence,
  waitForStatus,
} from './support/team.js';

const BUSY = { code: 1, stderr: expect.stringContaining('busy') };

test('a lock and a claim block writers on another machine, and hive why names the holder', async () => {
  const files = { 'a.txt': LINES, 'src/x.js': 'x\n' };
  const { ann, ben, machines } = await createTeam(createTestEnvironment(), {
    files,
    flags: LONG_DEBOUNCE_FLAGS,
  });
  await runShell(ann, 'echo ann >> a.txt', 'alice');
  for (const write of ['echo bob >> a.txt', 'rm a.txt', 'mv a.txt c.txt', 'chmod +x a.txt'])
    expect(await ben.sh(write, { as: 'bob' })).toMatchObject(BUSY);
  expect((await runHive(ben, ['why', 'a.txt'], 'bob')).stdout).toContain('alice@ann');
  await runHive(ann, ['commit'], 'alice');
  await waitUntil(() => runShell(ben, 'echo bob >> a.txt', 'bob'));
  await waitForFile(ann, 'a.txt', `${LINES}ann\nbob\n`);

  await runHive(ben, ['claim', 'src', '--intent', 'Tidy up'], 'bob');
  await waitForStatus(ann, { claims: [{ path: 'src', actor: 'bob@ben', intent: 'Tidy up' }] });
  for (const write of ['echo y > src/x.js', 'echo y > src/new.js', 'mv src lib'])
    expect(await ann.sh(write, { as: 'bob' })).toMatchObject(BUSY);
  expect((await ann.hive(['claim', 'src/x.js'], { as: 'alice' })).stderr).toMatch(/bob@ben.*Tidy up/);
  await runHive(ben, ['release'], 'bob');
  await waitForConvergence(machines);
});

test('waiters on different machines acquire a claim in request order', async () => {
  const { ann, ben, cat, machines } = await createTeam(createTestEnvironment(), { size: 3 });
  await runHive(ann, ['claim', 'a.txt'], 'holder');
  const queue = [cat, ann, ben, cat];
  const waiters = [];
  for (const [index, machine] of queue.entries()) {
    waiters.push(
      runShell(machine, `hive claim a.txt --wait; echo ${index} >> a.txt; hive release`, `waiter${index}`),
    );
    await waitUntil(async () => expect((await ann.getStatus()).claims[0].waiters).toHaveLength(index + 1));
  }
  await runHive(ann, ['release'], 'holder');
  await Promise.all(waiters);
  await waitForConvergence(machines);
  expect(await ben.read('a.txt')).toBe(`${LINES}0\n1\n2\n3\n`);
});

test("a save over a peer's change that the writer has not read is refused", async () => {
  const { ann, ben, machines } = await createTeam(createTestEnvironment());
  await runShell(ben, 'cat a.txt', 'bob');
  await runShell(ann, 'sed -i s/one/ONE/ a.txt', 'alice');
  await waitForConvergence(machines);
  expect((await ben.sh('echo old > a.txt', { as: 'bob' })).stderr).toContain('Stale file handle');
  expect(await ben.read('a.txt')).toContain('ONE');
});

test('two machines that create one path concurrently keep both versions', async () => {
  const { ann, ben, machines } = await createTeam(createTestEnvironment());
  const results = await Promise.all([ann.sh('echo ann > new.txt'), ben.sh('echo ben > new.txt')]);
  await waitForConvergence(machines);
  const listVersionsScript =
    'cat new.txt; find .hive/conflicts -type f -exec cat {} +; hive log --json | grep -o overwrite';
  const texts = (await ann.sh(listVersionsScript)).stdout + (await ben.sh(listVersionsScript)).stdout;
  for (const [index, name] of ['ann', 'ben'].entries())
    if (results[index].code === 0) expect(texts).toMatch(new RegExp(`${name}|overwrite`));
  expect(results.map(({ code }) => code)).toContain(0);
});
