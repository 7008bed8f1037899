import { render } from 'ink';
import type { ReactElement } from 'react';
import { pollState } from '../view/poll-state.ts';
import { AGE_STEP_MS } from '../view/format.ts';
import { Dashboard } from './components/dashboard.tsx';
import { COLOUR_PALETTE, MONOCHROME_PALETTE } from './components/lines.tsx';
import { KEY_BINDINGS } from './key-bindings.ts';
import { Screen } from './screen.ts';
import { Session, type SessionOptions, type Terminal } from './session.ts';

const EXIT_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Runs the full-screen TUI until the user quits or an exit signal arrives, then restores the terminal. */
export async function runInteractive(options: SessionOptions): Promise<void> {
  const { stdin, stdout } = process;
  const screen = new Screen(stdout);
  const palette = process.env.NO_COLOR ? MONOCHROME_PALETTE : COLOUR_PALETTE;
  const createView = (): ReactElement => <Dashboard session={session} palette={palette} />;

  let pendingDraw: NodeJS.Immediate | undefined;
  const terminal: Terminal = {
    size: screen,
    scheduleDraw() {
      pendingDraw ??= setImmediate(() => {
        pendingDraw = undefined;
        // Drop frames while stdout has backpressure, so that its buffer stays bounded.
        if (!stdout.writableNeedDrain) app.rerender(createView());
      });
    },
    repaint() {
      screen.invalidate();
      session.handleChange();
    },
    copyToClipboard: (text) => screen.copyToClipboard(text),
    suspend() {
      screen.close();
      stdin.setRawMode(false);
      // Signal the whole process group, as the terminal driver does. The call returns after SIGCONT.
      process.kill(0, 'SIGTSTP');
      stdin.setRawMode(true);
      screen.open();
    },
    quit: () => app.unmount(),
  };
  const session = new Session(options, terminal, KEY_BINDINGS);

  const restoreTerminal = (): void => screen.close();
  process.on('exit', restoreTerminal);
  screen.open();
  // With `debug`, Ink writes each complete frame unthrottled, which Screen requires.
  const app = render(createView(), {
    stdout: screen as unknown as NodeJS.WriteStream,
    debug: true,
    exitOnCtrlC: false,
  });
  const redrawTimer = setInterval(terminal.scheduleDraw, AGE_STEP_MS);
  for (const signal of EXIT_SIGNALS) process.on(signal, terminal.quit);
  // After a terminal hangup, every read and write fails.
  stdin.on('error', terminal.quit);
  stdout.on('error', terminal.quit).on('resize', terminal.repaint).on('drain', terminal.scheduleDraw);
  session.handleChange();
  void pollState(options.callDaemon, session.live, (live) => session.setLiveState(live), session.signal);

  try {
    await app.waitUntilExit();
  } finally {
    session.dispose();
    clearInterval(redrawTimer);
    clearImmediate(pendingDraw);
    stdout.off('resize', terminal.repaint).off('drain', terminal.scheduleDraw);
    for (const signal of EXIT_SIGNALS) process.off(signal, terminal.quit);
    restoreTerminal();
  }
}
