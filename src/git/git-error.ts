import { UserError } from '../core/errors.ts';

/** A UserError, because Git's stderr states the cause, such as a failed filter or signature. */
export class GitError extends UserError {
  constructor(command: string, reason: string) {
    super(`git ${command} failed: ${reason.trim()}`);
  }
}

export class OutputTooLongError extends GitError {}
