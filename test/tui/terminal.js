import { expect, onTestFinished } from 'vitest';
import { waitUntil } from '../support/environment.js';
import { startTmux } from './tmux.js';

/** Runs `command` in a tmux terminal inside `testEnvironment`, and closes it when the test finishes. */
export async function openTerminal(testEnvironment, command, options) {
  const terminal = await startTmux(testEnvironment.allocatePath('tmux'), command, {
    env: testEnvironment.env,
    ...options,
  });
  onTestFinished(terminal.close);
  return terminal;
}

/** Waits until the screen matches every string or pattern in `expected`. */
export function waitForScreen(terminal, ...expected) {
  return waitUntil(
    async () => {
      const screen = await terminal.captureScreen();
      for (const part of expected) expect(screen, screen).toMatch(part);
    },
    { timeoutMs: 40_000 },
  );
}

export async function getSelectedRow(terminal) {
  return (await terminal.captureStyledScreen()).split('\n').find((row) => /\[(\d+;)*7m/.test(row));
}
