import type { SessionOptions } from './session.ts';
import { formatSnapshot } from './snapshot.ts';

export function isInteractive(): boolean {
  return process.stdin.isTTY && process.stdout.isTTY && process.env.TERM !== 'dumb';
}

/** Runs the TUI until the user quits. Without an interactive terminal, prints one snapshot instead. */
export async function runTui(options: SessionOptions): Promise<void> {
  if (!isInteractive()) {
    process.stdout.write(formatSnapshot(options.state, Date.now(), options.caption));
    return;
  }
  // React reads NODE_ENV on import. Its development build is slower and retains data for every render.
  process.env.NODE_ENV = 'production';
  const { runInteractive } = await import('./interactive.tsx');
  await runInteractive(options);
}
