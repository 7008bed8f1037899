import { constants } from 'node:os';
import { getErrorCode, UserError } from '../core/errors.ts';

// Commands that wrap another program use the shell's exit code conventions.

export function toShellExitCode(code: number | null, signal: NodeJS.Signals | null): number {
  return code ?? 128 + constants.signals[signal!];
}

export class CannotRunError extends UserError {
  readonly exitCode: number;

  constructor(program: string, cause: unknown) {
    const isMissing = getErrorCode(cause) === 'ENOENT';
    super(
      `Cannot run "${program}" (${isMissing ? 'not found' : getErrorCode(cause)}). Check its name, its mode and your PATH.`,
    );
    this.exitCode = isMissing ? 127 : 126;
  }
}
