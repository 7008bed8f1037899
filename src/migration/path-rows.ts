import { pathFromText } from '../core/path.ts';
import { ABSENT, type Version } from '../core/version.ts';
import type {
  BaselineRecord,
  LocalChange,
  PathState,
  RemoteState,
  SyncedVersion,
} from '../sync/model/path-state.ts';
import type { Reason, ReasonCode, Restriction, RestrictionCode } from '../sync/model/reasons.ts';

interface KeptRow {
  readonly actor: string;
  readonly base: Version | null;
  /** An English sentence. Null for a baseline. */
  readonly reason: string | null;
  readonly lasting?: boolean;
  readonly signature?: string;
}

interface MirroredRow {
  readonly machine: string;
  readonly actor: string;
  readonly version: Version;
  readonly done?: boolean;
  readonly withdrawn?: boolean;
  readonly orphanedAt?: number;
}

/** One path's rows in the tables of formats 1 and 2, by table name. */
export interface LegacyPathRows {
  readonly edit?: {
    readonly actor: string;
    readonly version: Version;
    readonly base: Version | null;
    readonly exposure?: string;
  };
  readonly kept?: KeptRow;
  readonly mirrored?: MirroredRow;
  readonly incoming?: MirroredRow & { readonly written: Version };
  readonly work?: { readonly actor: string; readonly before: Version | null; readonly after: Version };
  readonly pinned?: true;
  readonly covering?: true;
  readonly concealed?: true;
  readonly shelved?: KeptRow & { readonly version?: Version };
  readonly copy?: Version;
  readonly replaced?: { readonly actor: string; readonly version: Version };
}

const PRIVATE_FILE: Restriction = { code: 'private-file' };

/** A pattern's group is the source path. */
const RESTRICTIONS: [RegExp, RestrictionCode][] = [
  [/^its name marks it as a secret$|^the commit that added it is held back$/, 'secret-name'],
  [/^it began as a copy of (.*)$/s, 'derived-from-secret'],
  [/^it was renamed from (.*), which (?:is withheld|has a secret's name)$/s, 'derived-from-secret'],
  [/^it was ignored until its folder was moved$/, 'was-ignored'],
  [/^it was ignored until a Git command changed the rules$/, 'unignored-by-git'],
  [/^a file that is not shared here stands where/, 'private-file'],
  [/^it came from (.*), and lacks that file's Git filter$/s, 'filter-required'],
];

/** A pattern's group is the detail. */
const FINDINGS: [RegExp, ReasonCode][] = [
  [/^it looks like it holds a secret \((.*)\)$/, 'secret-content'],
  [/^it holds conflict markers$/, 'conflict-markers'],
  [/^it is over 100 MiB$/, 'too-large'],
  [/^it is a new file over 10 MiB$/, 'new-too-large'],
  [/^Git has it marked skip-worktree/, 'skip-worktree'],
  [/^Git cannot store a file with this name safely$/, 'unsafe-name'],
  [/^its Git filter, (.*), is not set up here/, 'filter-missing'],
];

export function convertPathRows(rows: LegacyPathRows): PathState {
  const { kept, mirrored, work, concealed } = rows;
  // These formats recorded a peer's version as applied even where a private file kept it off the disk.
  const wasNeverWritten = kept?.base === ABSENT && kept.lasting && !mirrored?.done;
  return {
    synced: mirrored && !wasNeverWritten ? convertSynced(mirrored) : undefined,
    local: convertLocalChange(rows),
    // The hash of a filtered file's plain content must not count as cleared.
    pending: work && [{ ...work, ...(concealed && { isCommitOnly: true }) }],
    remote: rows.incoming && convertWriteIntent(rows.incoming),
    restriction: convertRestriction(rows),
    baseline: convertBaseline(rows),
  };
}

function convertRestriction({
  pinned,
  kept,
  shelved,
  covering,
  edit,
}: LegacyPathRows): Restriction | undefined {
  // The guard finds the paths to treat as ignored by this code.
  if (pinned) return { code: 'unignored-by-peer' };
  const candidates = [
    kept && parseRestriction(kept),
    shelved && parseRestriction(shelved),
    covering && PRIVATE_FILE,
    edit?.exposure ? parseRestriction({ reason: edit.exposure }) : undefined,
  ].filter((candidate) => candidate !== undefined);
  // `filter-required` ends once a filter applies, so any other restriction takes precedence.
  return candidates.find(({ code }) => code !== 'filter-required') ?? candidates[0];
}

/** A sentence that no release is known to write counts as a restriction. */
function parseRestriction({ reason, lasting }: Pick<KeptRow, 'reason' | 'lasting'>): Restriction | undefined {
  // A baseline or a finding became `lasting` only when another machine shared a file at its path.
  if (reason === null || parseFinding(reason)) return lasting ? PRIVATE_FILE : undefined;
  const [pattern, code] = RESTRICTIONS.find(([candidate]) => candidate.test(reason)) ?? [
    undefined,
    'unknown',
  ];
  const source = pattern?.exec(reason)?.[1];
  return { code, ...(source && { source: pathFromText(source) }) };
}

function parseFinding(sentence: string): Reason | undefined {
  const [pattern, code] = FINDINGS.find(([candidate]) => candidate.test(sentence)) ?? [];
  const detail = pattern?.exec(sentence)?.[1];
  return code && { code, ...(detail && { detail }) };
}

function convertLocalChange({ edit, kept, work }: LegacyPathRows): LocalChange | undefined {
  if (edit) {
    const { actor, version, base } = edit;
    return {
      kind: 'unscanned',
      actor,
      version,
      base,
      before: base,
      isLogged: work?.after === version,
      dueAt: 0,
    };
  }
  if (!kept) return undefined;
  const { actor, base, reason, signature = ABSENT } = kept;
  if (reason === null && !kept.lasting)
    return { kind: 'baseline', actor, base, statFingerprint: signature, isInterrupted: false };
  return { kind: 'withheld', actor, base, reason: parseRestriction(kept) ?? parseFinding(reason!)! };
}

function convertSynced({ machine, actor, version, done, withdrawn, orphanedAt }: MirroredRow): SyncedVersion {
  const status = machine === '' ? 'stray' : !done ? 'applied' : withdrawn ? 'withdrawn' : 'superseded';
  return { version, author: { machine, actor }, status, ...(orphanedAt !== undefined && { orphanedAt }) };
}

function convertWriteIntent({
  machine,
  actor,
  version,
  written,
}: NonNullable<LegacyPathRows['incoming']>): RemoteState {
  return { kind: 'applying', version, written, ...(machine !== '' && { author: { machine, actor } }) };
}

function convertBaseline({ kept, shelved, copy, replaced }: LegacyPathRows): BaselineRecord | undefined {
  const isBaseline = kept?.reason === null;
  const mayReturn = isBaseline || shelved?.reason === null;
  const backup = replaced?.version ?? (isBaseline ? copy : undefined) ?? shelved?.version;
  if (!mayReturn && !replaced) return undefined;
  return {
    mayReturn,
    mayBeStaged: isBaseline,
    ...(backup && { backup }),
    ...(replaced && { replacedBy: replaced.actor }),
  };
}
