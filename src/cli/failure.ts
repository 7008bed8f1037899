import { CannotRunError } from '../control/child-exit.ts';
import { getErrorCode, getErrorMessage, UsageError } from '../core/errors.ts';
import { escapeUnprintableLines } from '../core/terminal-text.ts';

/** Prints `error` and sets the exit code. HIVE_DEBUG adds the stack trace. */
export function reportFailure(error: unknown): void {
  const text = process.env.HIVE_DEBUG && error instanceof Error ? String(error.stack) : formatError(error);
  process.stderr.write(`hive: ${escapeUnprintableLines(text)}\n`);
  process.exitCode = getExitCode(error);
}

export function formatStateDirectoryError(error: unknown): string {
  return `${formatError(error)} (XDG_STATE_HOME chooses where Hive keeps its own files.)`;
}

/** Adds a remedy to system call errors, which Node's messages lack. */
function formatError(error: unknown): string {
  const { errno = 0, path } = Object(error) as NodeJS.ErrnoException;
  const [, cause] = process.getBuiltinModule('node:util').getSystemErrorMap().get(errno) ?? [];
  if (path === undefined && getErrorCode(error) === 'ENOSPC') return 'A disk is full. Free some space.';
  if (path === undefined || cause === undefined) return getErrorMessage(error);
  return `Cannot use ${path}: ${cause}. Check the path, its permissions and the free space there.`;
}

function getExitCode(error: unknown): number {
  if (error instanceof CannotRunError) return error.exitCode;
  return error instanceof UsageError ? 2 : 1;
}
