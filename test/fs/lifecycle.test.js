import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { detachMount, listHiveMounts, isDeadMount } from '../../src/fs/mount-table.ts';
import { isRunning, waitUntil } from '../support/environment.js';
import { mountFiles } from './support/mount.js';

const getNotifierPid = ({ daemon: { pid } }) =>
  Number(readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8'));

async function startShellWithOpenFile(mount) {
  const shell = mount.start('bash', ['-c', 'exec 3> open; echo ready; read'], { input: null });
  await waitUntil(() => shell.stdout !== '');
}

test.each([
  ['it receives SIGTERM', (mount) => mount.daemon.kill('SIGTERM')],
  ['another process unmounts', (mount) => detachMount(mount.mountPoint)],
])('the daemon and its notifier exit when %s, even with a file open in the mount', async (_, terminate) => {
  const mount = await mountFiles();
  const notifierPid = getNotifierPid(mount);
  expect(listHiveMounts()).toContain(mount.mountPoint);
  await startShellWithOpenFile(mount);
  terminate(mount);
  expect(await mount.exited).toEqual([0, null]);
  expect(listHiveMounts()).not.toContain(mount.mountPoint);
  await waitUntil(() => !isRunning(notifierPid));
  expect(mount.messages).toEqual([{ change: { kind: 'create', path: 'open', type: 'file' }, changed: true }]);
});

test('a crash of the worker leaves a dead mount, not a plain directory', async () => {
  const mount = await mountFiles();
  void mount.send({ crash: true });
  expect(await mount.exited).toEqual([1, null]);
  expect(mount.getLog()).toContain('crashed on purpose');
  expect(isDeadMount(mount.mountPoint)).toBe(true);
});

test('SIGKILL with deferred requests and queued notifications leaves no blocked process and an empty mount point', async () => {
  const mount = await mountFiles({ 'd/f': '' });
  const notifierPid = getNotifierPid(mount);
  const waiter = mount.start('mkdir', ['d/a.waits']);
  await waitUntil(() => mount.messages.length > 0);
  await mount.send({
    writes: Array.from({ length: 500 }, (_, n) => ({ path: `${n % 2 ? 'd/' : ''}${n}`, text: 'x' })),
  });
  mount.daemon.kill('SIGKILL');
  detachMount(mount.mountPoint);
  expect((await waiter.done).code).toBe(1);
  await waitUntil(() => !isRunning(notifierPid) && !isRunning(mount.daemon.pid));
  expect(readdirSync(mount.mountPoint)).toEqual([]);
});

test('a killed notifier is restarted', async () => {
  const mount = await mountFiles();
  await mount.getOutput('! cat new');
  process.kill(getNotifierPid(mount), 'SIGKILL');
  await mount.applyWrite('new', 'here');
  await waitUntil(async () => expect(await mount.read('new')).toBe('here'));
});
