import { execFile } from 'node:child_process';
import { promisify } from 'node:util';

/** Runs `command` on a dedicated tmux server at `socket`. The terminal stays open after `command` exits. */
export async function startTmux(socket, command, { columns = 80, rows = 24, env = process.env } = {}) {
  const runTmux = async (...args) =>
    (await promisify(execFile)('tmux', ['-u', '-S', socket, '-f', '/dev/null', ...args], { env, cwd: '/' }))
      .stdout;
  const getSizeFlags = (width, height) => ['-x', String(width), '-y', String(height)];
  const script = `${command}; echo "exited with $?"; exec cat`;
  await runTmux('new-session', '-d', ...getSizeFlags(columns, rows), 'bash', '-c', script);
  return {
    runTmux,
    captureScreen: () => runTmux('capture-pane', '-p'),
    captureStyledScreen: () => runTmux('capture-pane', '-p', '-e', '-N'),
    sendKeys: (...keys) => runTmux('send-keys', ...keys),
    typeText: (text) => runTmux('send-keys', '-l', '--', text),
    resize: (width, height) => runTmux('resize-window', ...getSizeFlags(width, height)),
    queryFormat: async (format) => (await runTmux('display', '-p', format)).trim(),
    close: () => runTmux('kill-server'),
  };
}
