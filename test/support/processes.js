import { spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';

/**
 * Starts `program` in a new session. `stdout` and `stderr` accumulate its output, and `done` resolves to
 * `{code, signal, stdout, stderr}`. With `input: null`, stdin stays open.
 */
export function startProcess(program, args, { cwd = '/', env, input = '' }) {
  // `spawn` blocks until the child has changed directory, so a shell enters `cwd`, which may be a hung mount.
  const script = 'cd -- "$0" && exec "$@"';
  const child = spawn('sh', ['-c', script, cwd, program, ...args], { cwd: '/', env, detached: true });
  const handle = {
    pid: child.pid,
    stdin: child.stdin,
    stdout: '',
    stderr: '',
    kill: (signal) => child.kill(signal),
    done: new Promise((resolve, reject) => {
      child.on('error', reject);
      child.on('close', (code, signal) =>
        resolve({ code, signal, stdout: handle.stdout, stderr: handle.stderr }),
      );
    }),
  };
  child.stdout.setEncoding('utf8').on('data', (text) => (handle.stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text) => (handle.stderr += text));
  child.stdin.on('error', () => {});
  if (input !== null) child.stdin.end(input);
  return handle;
}

export async function expectSuccess(pending) {
  const result = await pending;
  if (result.code === 0) return result;
  throw new Error(`Command exited with ${result.code ?? result.signal}:\n${result.stdout}${result.stderr}`);
}

export function isRunning(pid) {
  try {
    return !/\) [ZX] /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}

export function groupExists(pid) {
  try {
    return process.kill(-pid, 0);
  } catch {
    return false;
  }
}

/** Sends SIGKILL to a process, or to a process group if `pid` is negative. Ignores one that has exited. */
export function killProcess(pid) {
  try {
    process.kill(pid, 'SIGKILL');
  } catch (error) {
    if (error.code !== 'ESRCH') throw error;
  }
}
