import type { ChildProcess } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { toShellExitCode } from '../control/child-exit.ts';

const FORWARDED_SIGNALS = ['SIGINT', 'SIGQUIT', 'SIGTERM', 'SIGHUP', 'SIGUSR1', 'SIGUSR2'] as const;

/** Forwards signals to `child`, which shares this process group, and resolves to its shell-style exit code. */
export function superviseChild(child: ChildProcess): Promise<number> {
  const forwardSignal = (signal: NodeJS.Signals): void => {
    // The terminal already sent these to the child, and many programs treat a second one as a forced exit.
    if ((signal === 'SIGINT' || signal === 'SIGQUIT') && isInForegroundGroup()) return;
    child.kill(signal);
  };
  for (const signal of FORWARDED_SIGNALS) process.on(signal, forwardSignal);
  return new Promise<number>((resolve, reject) => {
    child.on('error', reject);
    child.on('exit', (code, signal) => resolve(toShellExitCode(code, signal)));
  }).finally(() => FORWARDED_SIGNALS.forEach((signal) => process.off(signal, forwardSignal)));
}

/** A zombie counts as exited: a container may have no init process to reap it. */
export function hasExited(pid: number): boolean {
  const [state = 'X'] = readStatFields(pid);
  return state === 'Z' || state === 'X';
}

function isInForegroundGroup(): boolean {
  const [, , group, , , foregroundGroup] = readStatFields('self');
  return group !== undefined && group === foregroundGroup;
}

/** Returns the fields of /proc/PID/stat after `comm`, or none if the file is unreadable. */
function readStatFields(pid: number | 'self'): string[] {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'latin1');
    return stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  } catch {
    return [];
  }
}
