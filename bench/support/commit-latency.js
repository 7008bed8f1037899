import { closeSync, openSync, readFileSync, writeSync } from 'node:fs';
import { join } from 'node:path';

/** Sends a request through the daemon's control file, which avoids the CLI's startup time. */
function sendControlRequest(dir, op, args) {
  const fd = openSync(join(dir, '.hive/control'), 'r+');
  try {
    writeSync(fd, `${JSON.stringify({ op, args })}\n`, 0);
    const { result, error } = JSON.parse(readFileSync(fd, 'utf8'));
    if (error) throw new Error(error);
    return result;
  } finally {
    closeSync(fd);
  }
}

/**
 * Commits this process's saves. Returns the time from the request to the ledger event, which is recorded after
 * HEAD and the index are updated.
 */
export function measureCommitMs(dir) {
  const startedAt = Date.now();
  const [commit] = sendControlRequest(dir, 'commit', { paths: [] }).commits;
  if (!commit) throw new Error(`The commit request in ${dir} created no commit.`);
  return (
    sendControlRequest(dir, 'log', { limit: 100 }).find((event) => event.commit === commit.id).at - startedAt
  );
}
