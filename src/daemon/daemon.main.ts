import { getErrorMessage, UserError } from '../core/errors.ts';
import { startDaemon } from './daemon.ts';
import { logError } from './log.ts';
import type { Launch, LaunchReport } from '../protocol/launch.ts';

function sendReport(message: LaunchReport): Promise<void> {
  return new Promise((resolve) =>
    process.connected ? process.send!(message, undefined, {}, () => resolve()) : resolve(),
  );
}

process.title = 'hive-daemon';
// An unhandled rejection must not terminate the daemon, which would disconnect the mount for every actor.
process.on('unhandledRejection', logError);
const startup = startDaemon(
  JSON.parse(process.argv[2]!) as Launch,
  (text) => void sendReport({ type: 'progress', text }),
);
let isStopping = false;
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
  process.on(signal, () => {
    if (!isStopping) void startup.then((daemon) => daemon.shutDown()).catch(logError);
    isStopping = true;
  });
}

try {
  const daemon = await startup;
  await sendReport({ type: 'serving', state: daemon.state });
  if (process.connected) process.disconnect();
  process.exit((await daemon.ended) ? 0 : 1);
} catch (error) {
  if (!(error instanceof UserError)) logError(error);
  await sendReport({ type: 'failed', message: getErrorMessage(error) });
  process.exit(1);
}
