// Runs a fresh build of Hive through its CLI, with default settings.
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { PROJECT_ROOT } from './scratch.js';

let buildDirectory;

/** Builds once per process, and returns the path of the `hive` executable. */
export function getHiveProgram() {
  if (!buildDirectory) {
    mkdirSync(join(PROJECT_ROOT, '.build'), { recursive: true });
    const directory = mkdtempSync(join(PROJECT_ROOT, '.build/bench-'));
    process.once('exit', () => rmSync(directory, { recursive: true, force: true }));
    execFileSync(process.execPath, [join(PROJECT_ROOT, 'scripts/build.js'), directory], { stdio: 'inherit' });
    buildDirectory = directory;
  }
  return join(buildDirectory, 'hive.cjs');
}

/** Creates a mount point for `repo` without mounting it. `runCommand` runs `hive` on that mount. */
export function prepareHive(scratch, repo) {
  const dir = scratch.createDirectory(`${basename(repo)}-mount`);
  const program = getHiveProgram();
  const runHive = (...args) => scratch.run(process.execPath, [program, ...args]);
  const runCommand = (...args) => runHive('-C', dir, ...args);
  let isMounted = false;
  function unmount() {
    try {
      runHive('unmount', '--force', dir);
    } finally {
      isMounted = false;
      spawnSync('fusermount3', ['-uzq', dir]);
    }
  }
  scratch.defer(() => isMounted && unmount());
  return {
    repo,
    dir,
    runCommand,
    runCommandAsync: (...args) => scratch.runAsync(process.execPath, [program, '-C', dir, ...args]),
    waitForSync: () => runCommand('sync'),
    getPid: () => JSON.parse(runCommand('status', '--json')).pid,
    mount(...flags) {
      runHive('mount', repo, dir, ...flags);
      isMounted = true;
    },
    unmount,
  };
}

export function mountHive(scratch, repo) {
  const machine = prepareHive(scratch, repo);
  machine.mount();
  return machine;
}

/** Parses the port and invite from the output of `hive host` or `hive serve`. */
export function parseHostOutput(output) {
  const [, port, invite] = /127\.0\.0\.1:(\d+).*hive join (\S+)\n/s.exec(output) ?? [];
  return invite && { port: Number(port), invite };
}

/**
 * Mounts `repo` as the host and a clone as a member. `forwardPort` maps the host's port to the one the member
 * uses.
 */
export async function mountTeam(scratch, repo, forwardPort = (port) => port) {
  const clone = `${repo}-member`;
  scratch.run('git', ['clone', '-q', repo, clone]);
  const host = mountHive(scratch, repo);
  const { port, invite } = parseHostOutput(host.runCommand('host', '--listen', '127.0.0.1:0'));
  scratch.run('git', ['config', 'hive.serverUrl', `127.0.0.1:${await forwardPort(port)}`], clone);
  const member = mountHive(scratch, clone);
  member.runCommand('join', invite);
  return { host, member, waitForSync: () => [member, host].forEach((machine) => machine.waitForSync()) };
}
