import type { Path } from './path.ts';

/**
 * Git's ignore rules from outside the worktree. Structured-cloneable, so that it can be posted to a worker.
 */
export interface IgnoreSources {
  /** The latin1 content of `core.excludesFile` or its default. */
  readonly userRules: string;
  /** The absolute path of `info/exclude`, which may not exist. */
  readonly excludeFile: Path;
  readonly ignoreCase: boolean;
}
