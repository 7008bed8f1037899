import { getBaseName } from '../core/path.ts';
import type { HiveState } from '../protocol/state.ts';
import type { LiveState } from './poll-state.ts';
import { formatSyncState } from './rows.ts';
import { joinSpans, type Line, createSpan } from './span.ts';
import { formatCount, formatCommitId } from './format.ts';

/** Formats the repository name, branch and HEAD commit. */
export function formatRepoLocation({ repo, branch, head }: HiveState): Line {
  return [
    createSpan(getBaseName(repo), 'strong'),
    createSpan(`  ${branch ?? 'detached'}`, 'accent'),
    createSpan(` ${formatCommitId(head)}`, 'muted'),
  ];
}

/** Summarizes uncommitted changes and sync state. While disconnected, `state` is stale and is not reported. */
export function formatCommitStatus({ state, connectionError }: LiveState): Line {
  if (connectionError !== null) return [createSpan('● disconnected', 'error')];
  const { conflicts, problems, withheld } = state;
  const uncommittedCount = state.uncommitted.length + state.baseline.length;
  const warnings = joinSpans([
    problems.length > 0 && createSpan(formatCount(problems.length, 'problem'), 'error'),
    conflicts.length > 0 && createSpan(formatCount(conflicts.length, 'conflict'), 'error'),
    withheld.length > 0 && createSpan(`${withheld.length} withheld`, 'warning'),
    uncommittedCount > 0 && createSpan(`${uncommittedCount} uncommitted`, 'warning'),
  ]);
  return [
    ...(warnings.length > 0 ? warnings : [createSpan('✓ all committed', 'success')]),
    createSpan('  '),
    formatSyncState(state.sync),
  ];
}

/** Formats the team role and address, and the settings that differ from the defaults. */
export function formatSettings({ team, autoCommit, autoPush }: HiveState): Line {
  const teamLabel = team.role !== 'alone' && `${team.role === 'host' ? 'hosting' : 'joined'} ${team.address}`;
  const labels = [teamLabel, !autoCommit && 'auto-commit off', autoPush && 'auto-push on'];
  return joinSpans(labels.map((label) => label !== false && createSpan(label, 'muted')));
}

/** Returns the connection error, else the sync warning, else the task progress, or undefined if there is none. */
export function formatBanner({ state, connectionError }: LiveState): Line | undefined {
  if (connectionError !== null) return [createSpan('Reconnecting. ', 'error'), createSpan(connectionError)];
  if (state.sync !== 'syncing' && state.syncDetail) return [createSpan(state.syncDetail, 'warning')];
  const { progress } = state;
  return progress
    ? [createSpan(`${progress.task}: ${progress.done} of ${progress.total}`, 'accent')]
    : undefined;
}
