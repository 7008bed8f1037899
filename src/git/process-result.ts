import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import { GitError, OutputTooLongError } from './git-error.ts';

const MAX_STDERR_BYTES = 8192;

export interface ProcessOptions {
  /** A string is encoded as latin1. An array is written in order, without copying. */
  readonly input?: string | Uint8Array | Uint8Array[];
  readonly timeoutMs?: number;
  readonly maxBytes?: number;
}

export interface ProcessResult {
  readonly status: number | null;
  readonly stdout: Buffer;
  readonly stderr: string;
}

/**
 * Writes `input` to `child` and collects its output until it exits. `child` must be a process group leader.
 */
export function collectProcessResult(
  child: ChildProcessWithoutNullStreams,
  command: string,
  { input = '', timeoutMs, maxBytes = Infinity }: ProcessOptions,
): Promise<ProcessResult> {
  return new Promise((resolve, reject) => {
    const abort = (error: GitError): void => {
      reject(error);
      child.stdout.destroy();
      child.stderr.destroy();
      // Signal the process group, so that ssh or gpg exits too. Git removes its lock files on SIGTERM.
      if (child.exitCode === null && child.signalCode === null) process.kill(-child.pid!, 'SIGTERM');
    };
    const timer = timeoutMs
      ? setTimeout(() => abort(new GitError(command, `no answer within ${timeoutMs / 1000} s`)), timeoutMs)
      : undefined;
    const chunks: Buffer[] = [];
    let stdoutBytes = 0;
    let stderr = Buffer.alloc(0);
    child.stdout.on('data', (chunk: Buffer) => {
      chunks.push(chunk);
      stdoutBytes += chunk.length;
      if (stdoutBytes > maxBytes) abort(new OutputTooLongError(command, `output exceeds ${maxBytes} bytes`));
    });
    child.stderr.on('data', (chunk: Buffer) => {
      stderr = Buffer.concat([stderr, chunk]).subarray(-MAX_STDERR_BYTES);
    });
    child.on('error', reject);
    child.on('close', (status) => {
      clearTimeout(timer);
      resolve({ status, stdout: Buffer.concat(chunks), stderr: stderr.toString() });
    });
    child.stdin.cork();
    for (const chunk of [input].flat()) child.stdin.write(chunk, 'latin1');
    child.stdin.end();
  });
}
