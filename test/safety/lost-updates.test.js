import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import {
  SHARED_FILE,
  countLostUpdates,
  INITIAL_CONTENT,
  buildWorkerArguments,
} from '../../bench/support/updates.js';
import { getGitOutput } from '../support/git-history.js';
import { expectSuccess, waitUntil } from '../support/environment.js';
import { LINES, createMount, startPausedScript, createTeam } from './support.js';

const UPDATE_COUNT = 120;
const FLAGS = ['--quiet-ms', '20'];

describe.each([
  ['one machine', async () => [await createMount({ [SHARED_FILE]: INITIAL_CONTENT }, FLAGS)]],
  ['two machines', () => createTeam({ [SHARED_FILE]: INITIAL_CONTENT }, FLAGS)],
])('four workers on %s', (_, createMounts) => {
  test.each(['in-place', 'rename'])('lose no update with %s saves', async (style) => {
    const mounts = await createMounts();
    const dirs = mounts.map(({ dir }) => dir);
    await Promise.all(
      buildWorkerArguments(dirs, UPDATE_COUNT, style).map((args) =>
        expectSuccess(mounts[0].run('env', args)),
      ),
    );
    for (const mount of [...mounts, ...mounts]) await mount.alice('hive sync');
    for (const mount of mounts) {
      expect(countLostUpdates(await getGitOutput(mount, 'show', `HEAD:${SHARED_FILE}`), UPDATE_COUNT)).toBe(
        0,
      );
      expect(await mount.runJson('conflicts')).toEqual([]);
    }
  });
});

/** Starts `program` and resolves once it is blocked in a FUSE request that the daemon has deferred. */
async function startBlockedProcess(mount, as, program, ...args) {
  const child = mount.start(program, args, { as });
  const readProcessStatus = () => readFileSync(`/proc/${child.pid}/status`, 'utf8');
  await waitUntil(async () => {
    const before = readProcessStatus();
    // Requests are served in order, and /proc/PID/status counts context switches, so no change means blocked.
    await expectSuccess(mount.run('stat', ['-f', '.']));
    return /State:\s+[SD]/.test(before) && readProcessStatus() === before;
  });
  return child;
}

test.each([
  ['an append', 'mv a.txt.tmp a.txt', 'echo BOB >> a.txt'],
  ['an append', 'rm a.txt', 'echo BOB >> a.txt'],
  ['a write in place', 'mv a.txt.tmp a.txt', 'echo BOB > a.txt'],
  ['a truncation', 'mv a.txt.tmp a.txt', `exec perl -e 'truncate "a.txt", 3 or die "$!"'`],
  ['a change of mode', 'mv a.txt.tmp a.txt', `exec perl -e 'chmod 0755, "a.txt" or die "$!"'`],
])('%s queued behind `%s` is not applied to the old inode, which is still open', async (_, first, second) => {
  const [host, member] = await createTeam({ 'a.txt': LINES });
  const reader = await startPausedScript(member, 'carol', 'exec 3< a.txt; pause; cat <&3');
  await member.alice('sed s/one/ALICE/ a.txt > a.txt.tmp');
  process.kill(host.pid, 'SIGSTOP');
  const alice = await startBlockedProcess(member, 'alice', ...first.split(' '));
  const bob = await startBlockedProcess(member, 'bob', 'sh', '-c', second);
  process.kill(host.pid, 'SIGCONT');
  await expectSuccess(alice.done);
  expect((await bob.done).stderr).toContain('Device or resource busy');
  expect((await reader.resume()).stdout).toBe(`paused\n${LINES}`);
});

test.each([
  ['whose lock was force-released', 'a.txt', 'hive release --force a.txt'],
  ['opened while the file was ignored', 'notes', 'git add -f notes; git commit -qm Notes; hive sync'],
])('a handle %s cannot write once another actor has replaced the file', async (_, path, prepare) => {
  const mount = await createMount({ 'a.txt': LINES, '.gitignore': 'notes\n' });
  const writer = await startPausedScript(mount, 'alice', `exec 3>> ${path}; pause; echo ALICE >&3`);
  await mount.bob(`${prepare}; sed -i s/one/BOB/ ${path}`);
  expect((await writer.resume()).stderr).toContain('Stale file handle');
});
