import { expect, test } from 'vitest';
import { callDaemon } from '../../src/control/client.ts';
import { createTestEnvironment, expectSuccess } from '../support/environment.js';

test('read requests do not increment the revision, so a long poll blocks until the state changes', async () => {
  const testEnvironment = createTestEnvironment();
  const mount = await testEnvironment.mountRepo(await testEnvironment.createRepo());
  await expectSuccess(mount.hive(['sync']));
  const sendRequest = (op, args) => callDaemon(mount.dir, op, args, AbortSignal.timeout(30_000));
  const { revision, you } = await sendRequest('state', {});

  const next = sendRequest('state', { after: revision });
  await sendRequest('diff', { actor: you });
  await sendRequest('files', {});
  expect((await sendRequest('state', {})).revision).toBe(revision);
  await sendRequest('note', { kind: 'note', text: 'new note' });
  expect((await next).activity.at(-1).text).toContain('new note');
});
