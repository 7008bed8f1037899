import { setTimeout as sleep } from 'node:timers/promises';
import { callDaemon } from '../control/client.ts';
import { escapeUnprintable } from '../core/terminal-text.ts';
import type { ControlArgs, ControlOp, ControlResults } from '../protocol/control.ts';
import { printNotice } from './output.ts';

/** Delay before progress is shown. It is longer without a TTY, where the line cannot be erased. */
export const PROGRESS_DELAY_MS = process.stderr.isTTY ? 500 : 5000;
const REFRESH_INTERVAL_MS = 500;

/** A progress line on stderr, rewritten in place on a TTY. Without a TTY, each task is printed once. */
export class ProgressLine {
  #task: string | undefined;

  show(task: string, detail = ''): void {
    if (process.stderr.isTTY) {
      const width = (process.stderr.columns || 80) - 1;
      process.stderr.write(`\r${escapeUnprintable(`${task}${detail}`).slice(0, width)}\x1b[K`);
    } else if (task !== this.#task) printNotice(task);
    this.#task = task;
  }

  clear(): void {
    if (this.#task !== undefined && process.stderr.isTTY) process.stderr.write('\r\x1b[K');
    this.#task = undefined;
  }
}

/** Until `operation` completes, shows the daemon's current task, or `fallbackTask` if it reports none. */
export async function withProgress<Result>(
  mount: string,
  fallbackTask: string,
  operation: Promise<Result>,
): Promise<Result> {
  const line = new ProgressLine();
  const controller = new AbortController();
  const pollProgress = async (): Promise<void> => {
    for (let delayMs = PROGRESS_DELAY_MS; ; delayMs = REFRESH_INTERVAL_MS) {
      await sleep(delayMs, undefined, { signal: controller.signal });
      const { progress } = await callDaemon(mount, 'progress', {});
      controller.signal.throwIfAborted();
      line.show(progress?.task ?? fallbackTask, progress?.total ? ` ${progress.done}/${progress.total}` : '');
    }
  };
  // `operation` rejects if the daemon fails.
  pollProgress().catch(() => {});
  try {
    return await operation;
  } finally {
    controller.abort();
    line.clear();
  }
}

export function callWithProgress<Op extends ControlOp>(
  mount: string,
  op: Op,
  args: ControlArgs<Op>,
  fallbackTask: string,
): Promise<ControlResults[Op]> {
  return withProgress(mount, fallbackTask, callDaemon(mount, op, args));
}
