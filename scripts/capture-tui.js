// Captures docs/tui.png from a run of `hive demo`: node scripts/capture-tui.js [HIVE]
// Requires tmux, Chromium and the DejaVu fonts.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { startTmux } from '../test/tui/tmux.js';
import { launchBrowser } from '../test/web/browser.js';
import { renderTerminal } from './terminal-screenshot.js';

const CAPTURE_TIMEOUT_MS = 90_000;
const PROJECT_ROOT = resolve(import.meta.dirname, '..');
const env = {
  ...process.env,
  NO_COLOR: '',
  PROGRAM: resolve(process.argv[2] ?? join(PROJECT_ROOT, 'dist/hive.js')),
};
const directory = mkdtempSync(join(tmpdir(), 'hive-screenshot-'));
const terminal = await startTmux(join(directory, 'tmux'), '"$PROGRAM" demo', { columns: 136, rows: 34, env });

async function waitForScreen(...patterns) {
  for (const deadline = Date.now() + CAPTURE_TIMEOUT_MS; Date.now() < deadline; await sleep(100)) {
    const capture = await terminal.captureStyledScreen();
    if (patterns.every((pattern) => pattern.test(capture))) return capture;
  }
  throw new Error(
    `Timed out waiting for the demo to show ${patterns.join(' and ')}:\n${await terminal.captureScreen()}`,
  );
}

try {
  const capture = await waitForScreen(/1 conflict/, /waits for/, /\+const DISCOUNT_PERCENT = 10/);
  const browser = await launchBrowser();
  await renderTerminal(browser, capture, join(PROJECT_ROOT, 'docs/tui.png')).finally(() => browser.close());
} finally {
  await terminal.close();
  rmSync(directory, { recursive: true });
}
