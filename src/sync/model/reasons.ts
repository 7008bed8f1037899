import type { Path } from '../../core/path.ts';
import { formatPath } from './format.ts';

/** A restriction belongs to a path, and to all below it, until the user lifts it with `hive commit PATH`. */
export type RestrictionCode =
  | 'secret-name'
  | 'derived-from-secret'
  | 'was-ignored'
  | 'unignored-by-git'
  | 'unignored-by-peer'
  | 'private-file'
  | 'unknown'
  /** Also ends once a filter applies to the path. */
  | 'filter-required';

/** These describe one version, and end with it. */
type FindingCode =
  | 'secret-content'
  | 'secret-lines'
  | 'conflict-markers'
  | 'too-large'
  | 'new-too-large'
  | 'skip-worktree'
  | 'unsafe-name'
  | 'filter-missing'
  | 'interrupted';

export type ReasonCode = RestrictionCode | FindingCode;

/** Why content stays on this machine. Stores hold the code, never the sentence. */
export interface Reason<Code extends ReasonCode = ReasonCode> {
  readonly code: Code;
  /** The file that the content came from. */
  readonly source?: Path | undefined;
  /** The scanner's description, or the filter's name. */
  readonly detail?: string | undefined;
}

export type Restriction = Reason<RestrictionCode>;

/** Returns a predicate whose subject is the file, such as "is over 100 MiB". */
export function formatReason({ code, source, detail }: Reason): string {
  const sourceName = source === undefined ? 'a private file' : formatPath(source);
  const predicates: Record<ReasonCode, string> = {
    'secret-name': 'has the name of a secret file',
    'derived-from-secret': `is a copy of ${sourceName}, or began as one`,
    'was-ignored': 'was ignored until it or its directory was moved',
    'unignored-by-git': 'was ignored until a Git command changed the rules',
    'unignored-by-peer': 'was ignored here until another machine changed the rules',
    'private-file': 'was a private file here when another machine shared one of that name',
    unknown: 'is marked private',
    'filter-required': `is a copy of ${sourceName}, and lacks that file's Git filter`,
    'secret-content': `looks like it holds a secret (${detail})`,
    'secret-lines': `holds lines of the secret file ${sourceName}`,
    'conflict-markers': 'holds conflict markers',
    'too-large': 'is over 100 MiB',
    'new-too-large': 'is a new file over 10 MiB',
    'skip-worktree': 'is marked skip-worktree or assume-unchanged in Git',
    'unsafe-name': 'has a name that Git cannot store safely',
    'filter-missing': `needs the Git filter ${detail}, which is not set up here. To do without it, set filter.${detail}.clean to cat`,
    interrupted: 'changed just before Hive was killed, or since, and may be half written',
  };
  return predicates[code];
}
