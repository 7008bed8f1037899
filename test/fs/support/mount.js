import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { build } from 'esbuild';
import { onTestFinished } from 'vitest';
import { createTestEnvironment, expectSuccess, writeFiles } from '../../support/environment.js';

const project = resolve(import.meta.dirname, '../../..');
const outdir = join(project, `.build/fs-test-${process.env.VITEST_POOL_ID}`);

await build({
  entryPoints: {
    daemon: join(import.meta.dirname, 'daemon.js'),
    gate: join(import.meta.dirname, 'gate.js'),
    notifier: join(project, 'src/fs/notifier/notifier.main.ts'),
  },
  outdir,
  bundle: true,
  packages: 'external',
  platform: 'node',
  format: 'esm',
});

/** Mounts `files` with the gate in gate.js, for one test. `wrapper` is a command to run the daemon under. */
export async function mountFiles(
  files = {},
  { testEnvironment = createTestEnvironment(), pathMappings = [], wrapper = [] } = {},
) {
  const [root, mountPoint] = [
    testEnvironment.allocatePath('repo'),
    testEnvironment.allocatePath('the mount'),
  ];
  mkdirSync(root);
  mkdirSync(mountPoint);
  await writeFiles(root, files);
  const options = JSON.stringify({
    root,
    mountPoint,
    pathMappings,
    staging: testEnvironment.allocatePath('staging'),
  });
  const [command, ...args] = [...wrapper, process.execPath, join(outdir, 'daemon.js'), options];
  const daemon = spawn(command, args, { stdio: ['ignore', 'inherit', 'pipe', 'ipc'] });
  let log = '';
  daemon.stderr.on('data', (text) => (log += text));
  const exited = once(daemon, 'exit');
  onTestFinished(async () => {
    daemon.kill('SIGKILL');
    await exited;
  });
  await Promise.race([once(daemon, 'message'), exited.then(() => Promise.reject(new Error(log)))]);

  const messages = [];
  const replies = new Map();
  daemon.on('message', (message) => (message.done ? replies.get(message.done)() : messages.push(message)));
  const send = (message) =>
    new Promise((done) => daemon.send({ ...message, id: replies.set(replies.size + 1, done).size }));
  return {
    root,
    mountPoint,
    daemon,
    exited,
    messages,
    send,
    getLog: () => log,
    getRepoPath: (path) => join(root, path),
    ...testEnvironment.inDirectory(mountPoint),
    /** Runs a script that must succeed, in the mount, with the repo in $REPO. Returns its output. */
    getOutput: async (script) =>
      (
        await expectSuccess(
          testEnvironment.inDirectory(mountPoint).sh(`set -e; ${script}`, { env: { REPO: root } }),
        )
      ).stdout,
    applyWrite: (path, text) => send({ writes: [{ path, text }] }),
    /** Processes pending events, then returns the paths passed to `onExternalChange`. */
    getExternalChanges: () =>
      send({}).then(() => messages.flatMap(({ externalChange }) => externalChange ?? [])),
  };
}
