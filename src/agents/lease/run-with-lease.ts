import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { CannotRunError, toShellExitCode } from '../../control/child-exit.ts';
import { callDaemon } from '../../control/client.ts';
import { getErrorMessage } from '../../core/errors.ts';
import { MAX_CONSOLE_CHARS, MAX_TEXT_CHARS } from '../../core/limits.ts';
import { ignoreErrors } from '../process.ts';

export interface LeaseRequest {
  readonly name: string;
  readonly argv: readonly [string, ...string[]];
  readonly cwd: string;
  readonly wait: boolean;
  /** Whether the command reads this process's stdin, and its output is copied to stdout and stderr. */
  readonly attached: boolean;
}

export interface HeldLease {
  /** Sends SIGTERM to the process group, then SIGKILL after GRACE_SECONDS. */
  stop(): void;
  signal(signal: NodeJS.Signals): void;
  /** Resolves when the process group has exited and the lease is released. */
  readonly ended: Promise<{ code: number; stopReason: string | undefined }>;
}

const OUTPUT_INTERVAL_MS = 100;
const GRACE_SECONDS = 5;
/** Terminates process group `$0` when stdin closes, which also happens if this process is killed. */
const WATCHDOG_SCRIPT = `read -r _; kill -TERM -$0 || exit; i=0
while kill -0 -$0 && [ $((i += 1)) -le ${GRACE_SECONDS * 10} ]; do sleep 0.1; done; kill -KILL -$0`;

/** The command is a child of the caller, so it runs in the caller's sandbox and never in the daemon. */
export async function runWithLease(
  mount: string,
  { name, argv, cwd, wait, attached }: LeaseRequest,
): Promise<HeldLease> {
  const { actor } = await callDaemon(mount, 'leaseTake', {
    name,
    command: argv.join(' ').slice(0, MAX_TEXT_CHARS),
    wait,
  });
  const child = spawn(argv[0], argv.slice(1), {
    cwd,
    env: { ...process.env, HIVE_AGENT: actor, PWD: cwd },
    stdio: [attached ? 'inherit' : 'ignore', 'pipe', 'pipe'],
    detached: true,
  });
  try {
    await once(child, 'spawn');
  } catch (error) {
    await callDaemon(mount, 'leaseEnd', { name });
    throw new CannotRunError(argv[0], error);
  }
  if (attached) {
    child.stdout!.pipe(process.stdout);
    child.stderr!.pipe(process.stderr);
  }
  const watchdog = spawn('sh', ['-c', WATCHDOG_SCRIPT, String(child.pid)], {
    cwd: '/',
    stdio: ['pipe', 'ignore', 'ignore'],
    detached: true,
  });
  return {
    stop: () => watchdog.stdin.destroy(),
    signal: (signal) => void ignoreErrors(() => process.kill(-child.pid!, signal)),
    ended: superviseCommand(mount, name, child, watchdog),
  };
}

async function superviseCommand(
  mount: string,
  name: string,
  child: ChildProcess,
  watchdog: ChildProcess,
): HeldLease['ended'] {
  const terminateGroup = (): void => void watchdog.stdin!.destroy();
  let output = '';
  for (const stream of [child.stdout!, child.stderr!]) {
    const decoder = new TextDecoder();
    stream.on('data', (bytes: Buffer) => {
      output = (output + decoder.decode(bytes, { stream: true })).slice(-MAX_CONSOLE_CHARS);
    });
  }
  child.on('exit', terminateGroup);
  const drained = once(child, 'close');
  // A process that left the group may keep the pipes open indefinitely.
  let hasExited = false;
  void Promise.all([once(child, 'exit'), once(watchdog, 'exit')])
    .then(() => Promise.race([drained, sleep(OUTPUT_INTERVAL_MS * 5, undefined, { ref: false })]))
    .then(() => (hasExited = true));

  let stopReason: string | undefined;
  for (let isLast = false; !isLast;) {
    await sleep(OUTPUT_INTERVAL_MS);
    isLast = hasExited;
    if (isLast) for (const stream of [child.stdout!, child.stderr!]) stream.destroy();
    const response = callDaemon(mount, 'leaseFeed', { name, output });
    output = '';
    const { stop } = await response.catch((error: unknown) => ({ stop: getErrorMessage(error) }));
    stopReason ??= stop;
    if (stop !== undefined) terminateGroup();
  }
  // A failure means that the daemon has exited, which ends the lease too.
  await callDaemon(mount, 'leaseEnd', { name }).catch(() => {});
  return { code: toShellExitCode(child.exitCode, child.signalCode), stopReason };
}
