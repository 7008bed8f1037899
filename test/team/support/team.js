import { expect, onTestFinished } from 'vitest';
import { startRelay } from '../../../scripts/soak/relay.js';
import { parseAddress } from '../../../src/link/address.ts';
import { parseInvite } from '../../../src/link/invite.ts';
import { getGitOutput } from '../../support/git-history.js';
import { isRunning, expectSuccess, waitUntil } from '../../support/environment.js';

export const SHORT_DEBOUNCE_FLAGS = ['--quiet-ms', '100'];
/** Saves stay locked and uncommitted until the test commits them. */
export const LONG_DEBOUNCE_FLAGS = ['--quiet-ms', '600000'];
export const LONG_TIMEOUT = { timeoutMs: 40_000 };
export const LINES = 'one\ntwo\nthree\nfour\nfive\nsix\nseven\n';
const MACHINE_NAMES = ['ann', 'ben', 'cat'];

export const runShell = (runner, script, as = 'dev') => expectSuccess(runner.sh(`set -e; ${script}`, { as }));
export const runHive = (runner, args, as = 'dev') => expectSuccess(runner.hive(args, { as }));
export const extractInvite = (output) => /hive1_\S+/.exec(output)?.[0];
export const getInvitePort = (invite) => parseAddress(parseInvite(invite).addresses[0]).port;
export const getHead = (runner) => getGitOutput(runner, 'rev-parse', 'HEAD');
export const waitForFile = (runner, path, text) =>
  waitUntil(async () => expect(await runner.read(path)).toBe(text), LONG_TIMEOUT);
export const waitForStatus = (runner, fields) =>
  waitUntil(async () => expect(await runner.getStatus()).toMatchObject(fields), LONG_TIMEOUT);

export async function mountAs(testEnvironment, name, repo, flags = SHORT_DEBOUNCE_FLAGS) {
  await expectSuccess(testEnvironment.inDirectory(repo).git('config', 'hive.userDisplayName', name));
  const mount = { ...(await testEnvironment.mountRepo(repo, flags)), flags };
  onTestFinished(async ({ task }) => {
    if (task.result?.state !== 'fail') return;
    const diagnosticScript =
      'timeout 5 hive status; timeout 5 hive log; timeout 5 git log --graph --oneline -8';
    console.error(
      `Final state of ${name}:\n${(await testEnvironment.sh(`cd ${mount.dir} && { ${diagnosticScript}; }`)).stdout}`,
    );
  });
  return mount;
}

export async function startHosting(mount) {
  return extractInvite((await runHive(mount, ['host', '--listen', '127.0.0.1:0'])).stdout);
}

export async function startServer(testEnvironment, data = testEnvironment.allocatePath('data'), port = 0) {
  const server = testEnvironment.start('hive', ['serve', '--data', data, '--listen', `127.0.0.1:${port}`]);
  return { ...server, data, invite: await waitUntil(() => extractInvite(server.stdout), LONG_TIMEOUT) };
}

/** Mounts and joins `size` clones of a bare `origin`. The first hosts, unless `dedicatedServer`. */
export async function createTeam(
  testEnvironment,
  { size = 2, files, flags, dedicatedServer = false, prepare } = {},
) {
  const origin = testEnvironment.allocatePath('origin');
  const initialRepo = await testEnvironment.createRepo({
    files: files ?? { 'a.txt': LINES, 'b.txt': LINES },
  });
  await expectSuccess(testEnvironment.git('clone', '-q', '--bare', initialRepo, origin));
  const machines = await Promise.all(
    MACHINE_NAMES.slice(0, size).map(async (name) => {
      const repo = await testEnvironment.cloneRepo(origin);
      await prepare?.(testEnvironment.inDirectory(repo), name);
      return mountAs(
        testEnvironment,
        name,
        repo,
        flags?.[name] ?? (Array.isArray(flags) ? flags : SHORT_DEBOUNCE_FLAGS),
      );
    }),
  );
  const server = dedicatedServer ? await startServer(testEnvironment) : undefined;
  const invite = server?.invite ?? (await startHosting(machines[0]));
  for (const machine of machines.slice(dedicatedServer ? 0 : 1)) await runHive(machine, ['join', invite]);
  return {
    ...Object.fromEntries(machines.map((machine, index) => [MACHINE_NAMES[index], machine])),
    machines,
    origin,
    invite,
    server,
  };
}

/** Rejoins through `address` instead of the one in `invite`, as through a tunnel. */
export async function rejoinAtAddress(machine, invite, address) {
  await expectSuccess(machine.git('config', 'hive.serverUrl', address));
  await runHive(machine, ['join', invite]);
}

export async function rejoinThroughRelay(machine, invite) {
  const relay = await startRelay(getInvitePort(invite));
  onTestFinished(relay.close);
  await rejoinAtAddress(machine, invite, relay.address);
  return relay;
}

export async function killAndWait(pid) {
  process.kill(pid, 'SIGKILL');
  await waitUntil(() => !isRunning(pid));
}

export async function remount(testEnvironment, machine) {
  machine.pid = (await testEnvironment.mountRepo(machine.repo, machine.flags, { dir: machine.dir })).pid;
}

/** Waits until all `machines` have the same HEAD, a clean work tree, and no locks or problems. */
export async function waitForConvergence(machines) {
  await waitUntil(async () => {
    const heads = new Set();
    for (const machine of machines) {
      const changed = await getGitOutput(machine, '-C', machine.repo, '--no-optional-locks', 'status', '-s');
      expect(changed, machine.repo).toBe('');
      heads.add(await getHead(machine));
    }
    expect(heads.size).toBe(1);
    for (const machine of machines) {
      const { sync, syncDetail, head, locks, uncommitted, problems } = await machine.getStatus();
      expect({ sync, syncDetail, head, locks, uncommitted, problems }).toEqual({
        sync: 'synced',
        syncDetail: null,
        head: [...heads][0],
        locks: [],
        uncommitted: [],
        problems: [],
      });
    }
  }, LONG_TIMEOUT);
}
