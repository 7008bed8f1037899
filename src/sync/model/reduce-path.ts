import { ABSENT, type Version } from '../../core/version.ts';
import { OUTSIDE_ACTOR } from '../../guard/events.ts';
import type { PathEvent } from './path-events.ts';
import {
  type BaselineRecord,
  getBaseVersion,
  getReasonCode,
  GIT_AUTHOR,
  isHeldBack,
  isRetired,
  isSave,
  type PathState,
  type RemoteState,
  type SyncedVersion,
  type UnscannedSave,
} from './path-state.ts';

/** New and deleted files wait this long, so that a write and rename, or a delete and create, is one save. */
export const NEW_OR_DELETED_DELAY_MS = 100;

const PENDING: RemoteState = { kind: 'pending' };

type EventOf<Type extends PathEvent['type']> = Extract<PathEvent, { type: Type }>;

/** The only function that changes a path's state. Returns `state` itself for an event that is out of date. */
export function reducePath(state: PathState, event: PathEvent): PathState {
  const { local, synced, pending } = state;
  switch (event.type) {
    case 'saved':
      return { ...state, local: createUnscannedSave(state, event) };
    case 'changed':
      return { ...state, unread: { ...event.change, from: event.change.from ?? state.unread?.from } };
    case 'read':
      return state.unread === event.change ? { ...state, unread: undefined } : state;
    case 'matches-head':
      return { ...state, local: undefined, pending: undefined, synced: retire(synced, event.version) };
    case 'matches-synced':
      return isHeldBack(state) ? { ...state, local: undefined, pending: extendToSynced(state) } : state;
    case 'baseline-found':
      return markBaseline(state, event);
    case 'baseline-updated':
      return updateBaseline(state, event.update);
    case 'baseline-adopted':
      if (local?.kind !== 'baseline') return state;
      return {
        ...state,
        local: { ...local, statFingerprint: undefined },
        unread: { actor: event.actor, source: 'mount' },
      };

    case 'scan-requested':
      if (!isSave(local)) return state;
      if (local.kind === 'unscanned') return { ...state, local: { ...local, dueAt: event.dueAt } };
      return {
        ...state,
        local: { ...local, kind: 'unscanned', before: local.version, isLogged: true, dueAt: event.dueAt },
      };
    case 'scanned':
      return local === event.save ? applyDecision(state, event) : state;
    case 'withheld':
      return {
        ...state,
        local: { kind: 'withheld', actor: event.actor, base: getBaseVersion(state), reason: event.reason },
      };
    case 'restricted':
      // `filter-required` ends once a filter applies, so any other restriction replaces it.
      return state.restriction && state.restriction.code !== 'filter-required'
        ? state
        : { ...state, restriction: event.restriction };
    case 'restriction-lifted':
      return state.restriction ? { ...state, restriction: undefined } : state;

    case 'sent':
      return local?.kind === 'unsent' ? { ...state, local: { ...local, kind: 'sent' } } : state;
    case 'deferred':
      return local?.kind === 'unsent' || local?.kind === 'sent'
        ? { ...state, local: { ...local, kind: 'deferred' } }
        : state;
    case 'send-retried':
      return local?.kind === 'deferred' || local?.kind === 'sent'
        ? { ...state, local: { ...local, kind: 'unsent' } }
        : state;
    case 'acknowledged':
      return acknowledge(state, event);
    case 'overlay-changed':
      return state.remote?.kind === 'applying' ? state : { ...state, remote: PENDING };
    case 'overlay-matched':
      return matchOverlay(state, event);
    case 'write-started':
      return { ...state, remote: { kind: 'applying', ...event.write } };
    case 'write-failed':
      return {
        ...state,
        remote: event.obstacles ? { kind: 'blocked', obstacles: event.obstacles } : PENDING,
      };
    case 'write-applied':
      return applyWrite(state, event);
    case 'withdrawn': {
      const entry = event.entry ?? synced;
      const withdrawn = entry && ({ ...entry, status: 'withdrawn' } as const);
      return {
        ...state,
        synced: withdrawn,
        pending: undefined,
        remote: undefined,
        local: isSave(local) ? undefined : local,
      };
    }
    case 'orphaned':
      return synced ? { ...state, synced: { ...synced, orphanedAt: event.at } } : state;
    case 'orphan-adopted':
      return adoptOrphan(state);
    case 'synced-dropped':
      return synced ? { ...state, synced: undefined } : state;
    case 'synced-retired':
      return { ...state, synced: retire(synced, null) };

    case 'committed':
      return commitVersion(state, event.version);
    case 'uncommitted':
      return { ...state, synced: synced && { ...synced, status: 'applied' }, remote: PENDING };
    case 'branch-left': {
      const rest = { ...state, pending: undefined, remote: undefined, synced: undefined };
      if (event.carried !== undefined)
        return { ...rest, synced: createStray(event.carried), remote: PENDING };
      if (local && !isSave(local)) return { ...rest, local: { ...local, base: null } };
      const actor = local?.actor ?? pending?.at(-1)?.actor ?? (synced && OUTSIDE_ACTOR);
      return {
        ...rest,
        local: undefined,
        unread: state.unread ?? (actor ? { actor, source: 'mount' } : undefined),
      };
    }
  }
}

function createUnscannedSave({ local }: PathState, event: EventOf<'saved'>): UnscannedSave {
  const { actor, version, isLogged, at } = event;
  const unscanned = local?.kind === 'unscanned' ? local : undefined;
  const before = unscanned ? unscanned.before : local && !isSave(local) ? local.base : event.before;
  // The delay counts from the first save, so that a new file that keeps changing is still sent.
  const isDelayed = before === ABSENT || version === ABSENT;
  const continuesDelay = unscanned !== undefined && (before === ABSENT || unscanned.dueAt > at);
  return {
    kind: 'unscanned',
    actor,
    version,
    base: local ? local.base : event.before,
    before,
    isLogged,
    dueAt: !isDelayed ? at : continuesDelay ? unscanned.dueAt : at + NEW_OR_DELETED_DELAY_MS,
    previousReason: getReasonCode(local),
  };
}

function applyDecision(state: PathState, { save, decision }: EventOf<'scanned'>): PathState {
  const { actor, version, base, before } = save;
  if (decision === 'local') return { ...state, local: undefined, pending: undefined };
  if (typeof decision === 'object') {
    const withheld = reducePath(state, { type: 'withheld', actor, reason: decision });
    // A second scan has withdrawn the clearance. What the host has returns to `pending` from the overlay.
    return state.pending?.at(-1)?.after === version
      ? { ...withheld, pending: undefined, remote: state.remote ?? (state.synced && PENDING) }
      : withheld;
  }
  const isCommitOnly = decision === 'commit-only' || undefined;
  const earlier = state.pending ?? [];
  const last = earlier.at(-1);
  const continuesRun = last?.actor === actor;
  const change = { actor, before: continuesRun ? last.before : before, after: version, isCommitOnly };
  return {
    ...state,
    local: { kind: isCommitOnly ? 'commit-only' : 'unsent', actor, version, base },
    pending: [...(continuesRun ? earlier.slice(0, -1) : earlier), change],
    restriction:
      isCommitOnly && state.restriction?.code === 'filter-required' ? undefined : state.restriction,
  };
}

function markBaseline(state: PathState, event: EventOf<'baseline-found'>): PathState {
  const { local, synced, baseline } = state;
  const { statFingerprint, isInterrupted = local?.kind === 'baseline' && local.isInterrupted } = event;
  return {
    ...state,
    local: {
      kind: 'baseline',
      actor: OUTSIDE_ACTOR,
      base: getBaseVersion(state),
      statFingerprint,
      isInterrupted,
    },
    synced: synced?.status === 'committed' ? retire(synced, null) : synced,
    baseline: { ...(baseline?.replacedBy !== undefined && baseline), mayReturn: true, mayBeStaged: true },
  };
}

function updateBaseline(state: PathState, update: Partial<BaselineRecord>): PathState {
  if (!state.baseline) return state;
  const baseline = { ...state.baseline, ...update };
  const isNeeded =
    baseline.mayReturn ||
    baseline.mayBeStaged ||
    baseline.backup !== undefined ||
    state.local?.kind === 'baseline';
  return { ...state, baseline: isNeeded ? baseline : undefined };
}

/** The disk is the truth about this machine's own saves, so the entry is never written back. */
function acknowledge(state: PathState, { version, author }: EventOf<'acknowledged'>): PathState {
  const { local, pending } = state;
  const isComplete = isSave(local) && local.kind !== 'unscanned' && local.version === version;
  const rebased = local && {
    ...local,
    base: version,
    ...(local.kind === 'baseline' && { statFingerprint: undefined }),
  };
  return {
    ...state,
    synced: { version, author, status: local || pending ? 'applied' : 'superseded' },
    local: isComplete ? undefined : rebased,
    remote: pending ? state.remote : PENDING,
  };
}

function matchOverlay(state: PathState, { entry }: EventOf<'overlay-matched'>): PathState {
  const { synced, local } = state;
  if (!entry || !synced) return { ...state, remote: undefined };
  const status = synced.status === 'stray' ? 'applied' : synced.status;
  let { pending } = state;
  if (entry.isOursToCommit && status === 'applied')
    pending ??= [{ actor: entry.author.actor, before: null, after: synced.version }];
  else if (!entry.isOursToCommit && !isSave(local)) pending = undefined;
  return {
    ...state,
    remote: undefined,
    pending,
    synced: { version: synced.version, author: entry.author, status },
  };
}

function applyWrite(state: PathState, event: EventOf<'write-applied'>): PathState {
  const { version, author, written, merged, at } = event;
  const { local } = state;
  let synced: SyncedVersion = author ? { version, author, status: 'applied' } : createStray(version);
  // The entry still has to be removed from the overlay.
  if (!author && event.isInOverlay && isRetired(state.synced)) synced = retire(state.synced, version)!;
  const next = { ...state, synced, remote: PENDING };
  if (written === undefined)
    return { ...next, pending: local ? dropCommitted(state.pending, version) : undefined };

  const isNewerSave = isSave(local) && !merged?.versions.includes(local.version);
  if (isNewerSave) return { ...next, local: { ...local, base: version } };
  if (written === version || !merged) return { ...next, local: undefined, pending: undefined };
  if (local && !isSave(local)) return { ...next, local: { ...local, base: version }, pending: undefined };
  const save = {
    type: 'saved',
    actor: merged.actor,
    version: written,
    before: version,
    isLogged: false,
    at,
  } as const;
  return { ...next, local: createUnscannedSave({}, save), pending: undefined };
}

function adoptOrphan(state: PathState): PathState {
  const { synced, local } = state;
  const next = { ...state, synced: undefined };
  if (!synced || isRetired(synced)) return next;
  const { version, author } = synced;
  const pending =
    state.pending ??
    (isHeldBack(state) ? undefined : [{ actor: author.actor, before: null, after: version }]);
  return {
    ...next,
    pending,
    local: { ...(local ?? { kind: 'unsent', actor: author.actor, version }), base: null },
  };
}

function commitVersion(state: PathState, version: Version | undefined): PathState {
  const { local, synced } = state;
  if (version === undefined)
    return { ...state, local: undefined, pending: undefined, synced: retire(synced, null) };
  const pending = dropCommitted(state.pending, version);
  if (pending) return { ...state, pending };
  const isComplete = isSave(local) && local.kind !== 'unscanned' && local.version === version;
  return {
    ...state,
    pending,
    synced: retire(synced, version),
    local: isComplete ? undefined : local && { ...local, base: version },
  };
}

/** The host may have a newer save than the pending ones, if a crash lost its record. */
function extendToSynced({ pending, synced }: PathState): PathState['pending'] {
  const before = pending?.at(-1)?.after;
  return before === undefined || synced?.status !== 'applied' || before === synced.version
    ? pending
    : [...pending!, { actor: synced.author.actor, before, after: synced.version }];
}

/** Returns the changes that remain once HEAD has `version`. */
function dropCommitted(pending: PathState['pending'], version: Version): PathState['pending'] {
  const remaining = pending?.slice(pending.findLastIndex(({ after }) => after === version) + 1) ?? [];
  return remaining.length > 0 ? [{ ...remaining[0]!, before: version }, ...remaining.slice(1)] : undefined;
}

function retire(synced: SyncedVersion | undefined, headVersion: Version | null): SyncedVersion | undefined {
  if (!synced || synced.status === 'stray') return undefined;
  return { ...synced, status: synced.version === headVersion ? 'committed' : 'superseded' };
}

function createStray(version: Version): SyncedVersion {
  return { version, author: GIT_AUTHOR, status: 'stray' };
}
