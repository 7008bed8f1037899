/**
 * An error that the user can fix. The message states the cause and the remedy, and no stack trace is printed.
 */
export class UserError extends Error {}

/** Invalid command-line arguments: exit code 2. */
export class UsageError extends UserError {}

export function getErrorMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Returns the errno name of a failed system call, such as `ENOENT`. */
export function getErrorCode(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}
