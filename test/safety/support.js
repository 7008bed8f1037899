import { afterAll, beforeAll } from 'vitest';
import { isRunning, createTestEnvironment, expectSuccess, waitUntil } from '../support/environment.js';

/** Nothing is committed until the test runs a command that commits. */
export const LONG_DEBOUNCE_FLAGS = ['--quiet-ms', '600000'];
export const LINES = 'one\ntwo\nthree\nfour\nfive\n';

export async function createMount(files, flags = LONG_DEBOUNCE_FLAGS) {
  const testEnvironment = createTestEnvironment();
  return addActors(
    testEnvironment,
    await testEnvironment.mountRepo(await testEnvironment.createRepo({ files }), flags),
  );
}

/** Creates one mount for all tests of a file or `describe` block. The result is populated in beforeAll. */
export function createSharedMount(files, flags = LONG_DEBOUNCE_FLAGS, prepare = 'true') {
  const mount = {};
  beforeAll(async () => {
    const testEnvironment = (mount.testEnvironment = createTestEnvironment({ shared: true }));
    const repo = await testEnvironment.createRepo({ files });
    await expectSuccess(testEnvironment.inDirectory(repo).sh(prepare));
    Object.assign(mount, addActors(testEnvironment, await testEnvironment.mountRepo(repo, flags)));
  });
  afterAll(() => mount.testEnvironment.close());
  return mount;
}

/** `alice(script)` returns stdout and throws on failure. `alice.tryRun(script)` returns the result. */
export function addActors(testEnvironment, mount) {
  function createActor(as) {
    const tryRun = (script) => mount.sh(`set -e; ${script}`, { as });
    return Object.assign(async (script) => (await expectSuccess(tryRun(script))).stdout, { tryRun });
  }
  const runJson = async (...args) =>
    JSON.parse((await expectSuccess(mount.hive([...args, '--json']))).stdout);
  return {
    ...mount,
    testEnvironment,
    runJson,
    underlying: testEnvironment.inDirectory(mount.repo),
    alice: createActor('alice'),
    bob: createActor('bob'),
    carol: createActor('carol'),
  };
}

/** Returns `[host, member]`: two joined mounts on one branch. */
export async function createTeam(files, flags = LONG_DEBOUNCE_FLAGS) {
  const testEnvironment = createTestEnvironment();
  const repo = await testEnvironment.createRepo({ files });
  const clone = await testEnvironment.cloneRepo(repo);
  await expectSuccess(testEnvironment.inDirectory(clone).git('remote', 'remove', 'origin'));
  const mounts = await Promise.all([repo, clone].map((dir) => testEnvironment.mountRepo(dir, flags)));
  const [host, member] = mounts.map((mount) => addActors(testEnvironment, mount));
  const invite = await host.alice('hive host --listen 127.0.0.1:0 > /dev/null; hive invite');
  await expectSuccess(member.hive(['join', invite.trim()]));
  return [host, member];
}

export function buildFiles(names, content = LINES) {
  return Object.fromEntries(names.map((name) => [name, content]));
}

/** Returns a script that renames a new file with `content` over `path`, without reading `path`. */
export function buildRenameScript(path, content) {
  return `printf '${content}' > ${path}.tmp; perl -e 'rename $ARGV[0], $ARGV[1] or die "$!\\n"' ${path}.tmp ${path}`;
}

/** Starts `script` and resolves when it calls `pause`. `resume()` continues it and resolves to its result. */
export async function startPausedScript(runner, as, script) {
  const child = runner.start('bash', ['-c', `set -e; pause() { echo paused; read _; }; ${script}`], {
    as,
    input: null,
  });
  await waitUntil(() => child.stdout.includes('paused\n'));
  return { resume: () => (child.stdin.end('\n'), child.done) };
}

/** Runs `hive unmount` with `stopArguments`, or sends SIGKILL for 'kill', and waits for the exit. */
export async function stopMount({ testEnvironment, dir, pid }, ...stopArguments) {
  if (stopArguments[0] === 'kill') process.kill(pid, 'SIGKILL');
  else await expectSuccess(testEnvironment.hive(['unmount', dir, ...stopArguments]));
  await waitUntil(() => !isRunning(pid));
}

export async function remount({ testEnvironment, repo, dir }) {
  return addActors(testEnvironment, await testEnvironment.mountRepo(repo, LONG_DEBOUNCE_FLAGS, { dir }));
}
