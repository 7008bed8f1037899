// Sets up the demo environment, runs the scripted agents, and tears it down when `hive demo` exits.
import { getErrorMessage } from '../core/errors.ts';
import type { RunnerMessage } from './runner-message.ts';
import { runSetupSteps, runRound } from './script.ts';
import { DemoEnvironment } from './environment.ts';

const abortController = new AbortController();
for (const event of ['disconnect', 'SIGINT', 'SIGTERM', 'SIGHUP'])
  process.on(event, () => abortController.abort());
if (!process.connected) abortController.abort();

// The callback ignores send errors: the parent may have disconnected.
const sendMessage = (message: RunnerMessage): void => void process.send!(message, () => {});

let environment: DemoEnvironment | undefined;
try {
  environment = new DemoEnvironment(abortController.signal);
  const participants = await environment.setUp((text) => sendMessage({ type: 'progress', text }));
  sendMessage({ type: 'progress', text: 'Running the scripted agents' });
  sendMessage({ type: 'ready', mount: participants.ada.mount });
  await runSetupSteps(participants);
  for (let round = 0; ; round++) {
    await runRound(participants, round);
    if (round === 0) sendMessage({ type: 'first-round-completed' });
  }
} catch (error) {
  if (!abortController.signal.aborted) sendMessage({ type: 'failed', message: getErrorMessage(error) });
} finally {
  abortController.abort();
  await environment?.tearDown();
  if (process.connected) process.disconnect();
}
