import { readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { listHiveMounts } from '../../src/fs/mount-table.ts';
import { createTestEnvironment, expectSuccess, waitUntil } from '../support/environment.js';
import { openTerminal, waitForScreen } from '../tui/terminal.js';

const listMounts = (testEnvironment) =>
  listHiveMounts().filter((mount) => mount.startsWith(testEnvironment.root));

/** Identifies the demo's processes by their HOME, which is inside the test's TMPDIR. */
async function listDemoProcesses(testEnvironment) {
  const pids = (await readdir('/proc')).filter((name) => /^\d+$/.test(name));
  const environments = await Promise.all(
    pids.map((pid) => readFile(`/proc/${pid}/environ`, 'utf8').catch(() => '')),
  );
  return pids.filter((_, index) => environments[index].includes(`HOME=${testEnvironment.env.TMPDIR}/`));
}

async function expectCleanedUp(testEnvironment) {
  expect(listMounts(testEnvironment)).toEqual([]);
  expect(await readdir(testEnvironment.env.TMPDIR)).toEqual([]);
  expect(await listDemoProcesses(testEnvironment)).toEqual([]);
}

test("the demo's agents conflict, merge and commit regardless of the user's Git configuration", async () => {
  const testEnvironment = createTestEnvironment();
  await writeFile(
    join(testEnvironment.home, '.gitconfig'),
    '[commit]\ngpgSign = true\n[hive]\nautoCommitProtectedChanges = false\n',
  );
  const { stdout } = await expectSuccess(testEnvironment.hive(['demo']));
  for (const expected of [
    'scripted',
    '2 machines',
    /refusal +ben/,
    /merge +ben/,
    /commit +ben/,
    /commit +cleo/,
    /conflict +src\/banner/,
    /withheld +\.env/,
  ]) {
    expect(stdout).toMatch(expected);
  }
  await expectCleanedUp(testEnvironment);
});

test('the demo opens the TUI, and q removes its mounts, files and processes', async () => {
  const testEnvironment = createTestEnvironment();
  const terminal = await openTerminal(testEnvironment, 'hive demo');
  await waitForScreen(terminal, 'scripted agents', /lease +dev-server/, 'ada');
  expect(listMounts(testEnvironment)).toHaveLength(2);
  await terminal.sendKeys('q');
  await waitForScreen(terminal, 'exited with 0');
  await expectCleanedUp(testEnvironment);
});

test('the demo cleans up after SIGKILL during startup', async () => {
  const testEnvironment = createTestEnvironment();
  const demo = testEnvironment.start('hive', ['demo']);
  await waitUntil(() => listMounts(testEnvironment).length > 0);
  demo.kill('SIGKILL');
  await waitUntil(() => expectCleanedUp(testEnvironment), { timeoutMs: 30_000 });
});
