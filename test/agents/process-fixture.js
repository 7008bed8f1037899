// Real processes that block in `pause LABEL`, as in a request to the mount, so that a test can identify them.
import { copyFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { build } from 'esbuild';
import { inject } from 'vitest';
import { createEventFd } from '../../src/fs/event-fd.ts';
import { createTestEnvironment, waitUntil } from '../support/environment.js';

const source = resolve(import.meta.dirname, '../../src/agents');
const outdir = join(inject('buildDirectory'), 'callers');
await build({
  entryPoints: { callers: join(source, 'caller-resolver.ts'), inspector: join(source, 'inspector.main.ts') },
  outdir,
  bundle: true,
  packages: 'external',
  platform: 'node',
  format: 'esm',
});
const { CallerResolver } = await import(join(outdir, 'callers.js'));

export async function createProcessFixture({ aliases = {} } = {}) {
  const testEnvironment = createTestEnvironment();
  const repo = await testEnvironment.createRepo({ files: { 'a.txt': 'one\n', 'src/b.txt': 'two\n' } });
  const callers = new CallerResolver({ root: repo, mountPoint: repo, wakeupFd: createEventFd(), aliases });
  const bin = testEnvironment.allocatePath('programs');
  mkdirSync(bin);
  const writeProgram = (name, script) =>
    writeFileSync(join(bin, name), `#!/bin/bash\n${script}\n`, { mode: 0o755 });
  writeProgram('pause', 'echo "$1=$$"; exec sleep 60');
  for (const agent of ['claude', 'gemini', 'codex']) writeProgram(agent, 'eval "${@: -1}"; wait');
  copyFileSync('/bin/bash', join(bin, 'rg'));

  /** Runs `script` detached from the test's ancestors, since the test itself may run under an agent. */
  function startScript(script, options = {}) {
    const env = { PATH: `${bin}:${testEnvironment.env.PATH}`, SCRIPT: script, ...options.env };
    const detachScript = '(while [ -e /proc/$$ ]; do sleep 0.01; done; bash -c "$SCRIPT") &';
    const child = testEnvironment.inDirectory(repo).start('bash', ['-c', detachScript], { ...options, env });
    const waitForPid = (label) =>
      waitUntil(() => Number(new RegExp(`${label}=(\\d+)`).exec(child.stdout)?.[1]));
    const getIdentity = async (label, path) => identify(await waitForPid(label), path);
    return {
      waitForPid,
      getIdentity,
      getActor: async (label, path) => (await getIdentity(label, path)).actor,
    };
  }
  const identify = (tid, path) => waitUntil(() => callers.identify(tid, true, path) ?? false);
  return { testEnvironment, repo, callers, startScript, identify };
}
