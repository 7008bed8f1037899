import { ABSENT } from '../../core/version.ts';
import { type GuardEvent, OUTSIDE_ACTOR, type SaveEvent } from '../../guard/events.ts';
import type { SyncContext } from '../context/sync-context.ts';
import { getBaseVersion, getDiskVersion } from '../model/path-state.ts';
import type { Privacy } from '../privacy/privacy.ts';
import type { BaselineTracker } from './baseline-tracker.ts';
import type { ChangeReader } from './change-reader.ts';
import { recordSave } from './record-save.ts';
import type { ScanQueue } from './scan-queue.ts';

type FileEvent = Extract<GuardEvent, { type: 'saved' | 'paths-modified' | 'git-overwrite' }>;

interface Dependencies extends SyncContext {
  readonly privacy: Privacy;
  readonly baselines: BaselineTracker;
  readonly reader: ChangeReader;
  readonly scanQueue: ScanQueue;
}

/** Takes in a change to files. It never waits, so the path states are as new as `guardEvents.sequence` says. */
export function handleFileEvent(context: Dependencies, event: FileEvent): void {
  const { paths, baselines, reader, contents } = context;
  const { actor } = event;
  if (event.type === 'saved') return handleSave(context, event);
  if (event.type === 'git-overwrite') {
    baselines.handleGitOverwrite(event.path, event.before);
    if (!paths.get(event.path).local) void contents.store(event.before);
    return;
  }
  const source = actor === OUTSIDE_ACTOR ? 'external' : event.isBranchSwitch ? 'switch' : 'git';
  if (source === 'external') reader.recordExternalEdit();
  for (const path of event.paths) {
    baselines.markReplaced(path, actor);
    paths.dispatch(path, { type: 'changed', change: { actor, source } });
  }
}

function handleSave(
  context: Dependencies,
  { path, actor, before, after, from, ignoredRoot, classification }: SaveEvent,
): void {
  const { paths, contents, privacy, baselines, scanQueue } = context;
  const state = paths.get(path);
  const isUnread = paths.findInherited('unread', path) !== undefined;
  const isBaseline = state.local?.kind === 'baseline';
  if (ignoredRoot !== undefined) privacy.restrictPath(ignoredRoot, { code: 'was-ignored' });
  baselines.markReplaced(path, actor, before);
  // A save on top of the baseline publishes it, so it is ordinary work if a stash takes and returns it.
  if (isBaseline && !isUnread && after?.version !== ABSENT)
    paths.dispatch(path, { type: 'baseline-updated', update: { mayReturn: false } });

  // After an unread change, what the guard found in the file is not a version that anyone else had.
  if (!after || (isUnread && !isBaseline)) {
    privacy.restrictDerived(path, after?.version, getBaseVersion(state), from);
    return void paths.dispatch(path, { type: 'changed', change: { actor, source: 'mount', from } });
  }
  const diskVersion = getDiskVersion(state);
  if (before && !state.local && before.version !== diskVersion) void contents.store(before);
  recordSave(context, { path, actor, before: before?.version ?? diskVersion, after, from });
  if (isUnread) paths.dispatch(path, { type: 'changed', change: { actor, source: 'mount' } });
  scanQueue.hint = classification && { save: paths.get(path).local, classification };
}
