import { fstatSync, ftruncateSync } from 'node:fs';
import { MAX_LOG_BYTES } from '../core/limits.ts';

/**
 * Logs `error`. Truncates the daemon's own log above MAX_LOG_BYTES, so that a recurring error cannot fill the
 * disk.
 */
export function logError(error: unknown): void {
  const logStats = fstatSync(process.stderr.fd);
  if (logStats.isFile() && logStats.size > MAX_LOG_BYTES && process.env.HIVE_OWN_LOG)
    ftruncateSync(process.stderr.fd);
  console.error(new Date().toISOString(), error);
}
