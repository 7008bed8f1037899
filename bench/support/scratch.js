import { execFile, execFileSync, spawn } from 'node:child_process';
import { closeSync, mkdirSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';

export const PROJECT_ROOT = resolve(import.meta.dirname, '../..');
/** Cache of the third-party tools that are installed on demand. */
export const PEERS_DIRECTORY = join(PROJECT_ROOT, '.build/bench-peers');
const GIT_CONFIG = '[user]\nname = Bench\nemail = bench@example.com\n[gc]\nauto = 0\n';
const WAIT_TIMEOUT_MS = 60_000;
const COMMAND_TIMEOUT_MS = 120_000;

/**
 * Runs `task` with a tmpfs directory and an isolated HOME. Callbacks passed to `defer` run in reverse order
 * afterwards, or on exit.
 */
export async function withScratch(task) {
  const root = mkdtempSync('/dev/shm/hive-bench-');
  const env = { PATH: process.env.PATH, HOME: root, XDG_RUNTIME_DIR: root, GIT_CONFIG_NOSYSTEM: '1' };
  const options = { env, encoding: 'utf8', stdio: 'pipe', maxBuffer: Infinity, timeout: COMMAND_TIMEOUT_MS };
  const run = (program, args, cwd = root) => execFileSync(program, args, { ...options, cwd });
  writeFileSync(join(root, '.gitconfig'), GIT_CONFIG);
  const cleanupCallbacks = [() => rmSync(root, { recursive: true, maxRetries: 5 })];
  const cleanUp = () => {
    while (cleanupCallbacks.length > 0) {
      try {
        cleanupCallbacks.pop()();
      } catch (error) {
        console.error(`Cleanup failed: ${error.message}`);
        process.exitCode = 1;
      }
    }
  };
  process.once('exit', cleanUp);
  try {
    return await task({
      root,
      createDirectory(name) {
        mkdirSync(join(root, name));
        return join(root, name);
      },
      run,
      runShell: (script, cwd) => run('sh', ['-c', script], cwd),
      runAsync: (program, args, cwd = root) => promisify(execFile)(program, args, { ...options, cwd }),
      spawnProcess: (program, args) => spawn(program, args, { cwd: root, env, stdio: 'inherit' }),
      /**
       * Starts a server whose process group is killed on cleanup. `readOutput()` returns its stdout and
       * stderr.
       */
      startServer(program, args) {
        // Log to a file: a full pipe would block the server while a suite blocks this thread.
        const logFile = join(root, `server-${cleanupCallbacks.length}.log`);
        const fd = openSync(logFile, 'a');
        const child = spawn(program, args, { cwd: root, env, detached: true, stdio: ['ignore', fd, fd] });
        closeSync(fd);
        const isRunning = () => child.exitCode === null && child.signalCode === null;
        cleanupCallbacks.push(() => isRunning() && process.kill(-child.pid, 'SIGKILL'));
        return {
          pid: child.pid,
          readOutput() {
            const output = readFileSync(logFile, 'utf8');
            if (!isRunning()) throw new Error(`${program} exited:\n${output}`);
            return output;
          },
        };
      },
      defer: (callback) => cleanupCallbacks.push(callback),
    });
  } finally {
    process.off('exit', cleanUp);
    cleanUp();
  }
}

export async function waitUntil(condition) {
  for (const deadline = Date.now() + WAIT_TIMEOUT_MS; !condition(); await sleep(10)) {
    if (Date.now() > deadline)
      throw new Error(`Timed out after ${WAIT_TIMEOUT_MS} ms waiting for ${condition}`);
  }
}
