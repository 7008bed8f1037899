import { fork } from 'node:child_process';
import { once } from 'node:events';
import { UserError } from '../core/errors.ts';
import { getProgramPath } from '../core/programs.ts';
import { isInteractive, runTui } from '../tui/run.ts';
import { connectToDaemon } from '../view/connect.ts';
import type { RunnerMessage } from './runner-message.ts';

interface Progress {
  show(task: string): void;
  clear(): void;
}

export async function runDemo(progress: Progress): Promise<void> {
  // Detached, so that the runner can clean up even if this process is killed.
  const runner = fork(getProgramPath('demo-runner'), {
    cwd: '/',
    detached: true,
    stdio: ['ignore', 'ignore', 'inherit', 'ipc'],
  });
  const exited = once(runner, 'exit');
  const ready = new Promise<string>((resolve, reject) => {
    let mount = '';
    runner.on('message', (message: RunnerMessage) => {
      if (message.type === 'progress') progress.show(message.text);
      if (message.type === 'failed') reject(new UserError(`The demo could not start. ${message.message}`));
      if (message.type === 'ready') mount = message.mount;
      // A non-interactive run prints one snapshot, so wait until there is activity to print.
      if (message.type === (isInteractive() ? 'ready' : 'first-round-completed')) resolve(mount);
    });
    runner.on('exit', () => reject(new UserError('The demo was stopped before it started.')));
  });

  try {
    const mount = await ready;
    progress.clear();
    await runTui({
      ...(await connectToDaemon(mount)),
      caption: `Demo: three scripted agents, no AI, in ${mount}`,
    });
    progress.show('Cleaning up');
  } finally {
    if (runner.connected) runner.disconnect();
    await exited;
    progress.clear();
  }
}
