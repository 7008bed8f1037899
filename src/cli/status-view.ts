import type { HiveState, LockView, MachineView } from '../protocol/state.ts';
import { formatCount, formatDuration, formatCommitId } from '../view/format.ts';
import { type Row, printLines, printSection } from './output.ts';
import { formatAge, formatPath } from './format.ts';

export function printStatus(state: HiveState): void {
  printLines(...formatSummary(state));
  printProblems(state);
  printSection('Machines', state.machines.map(formatMachineRow));
  printSection(
    'Actors',
    state.actors.map(({ name, kind, lastActiveAt, intent }) => [
      name,
      kind,
      formatAge(lastActiveAt),
      intent ?? '',
    ]),
  );
  printSection(
    'Locks',
    state.locks.map((lock) => [
      lock.actor,
      formatDuration(Date.now() - lock.since),
      `${lock.path}${formatWaiters(lock)}`,
    ]),
  );
  printSection(
    'Claims',
    state.claims.map((claim) => [
      claim.actor,
      `${formatDuration(claim.expiresAt - Date.now())} left`,
      `${formatPath(claim.path)}${claim.intent && `: ${claim.intent}`}${formatWaiters(claim)}`,
    ]),
  );
  printSection(
    'Leases',
    state.leases.map((lease) => [
      lease.actor,
      formatAge(lease.since),
      `${lease.name}: ${lease.intent}${formatWaiters(lease)}`,
    ]),
  );
  printSection(
    'Not committed yet',
    state.uncommitted.map(({ actor, path }) => [actor, path]),
  );
  printSection(
    'Conflicts (see "hive conflicts")',
    state.conflicts.map(({ actor, path }) => [actor, path]),
  );
  printSection(
    'Withheld (share one with "hive commit PATH")',
    state.withheld.map(({ path, reason }) => [`${path}: ${reason}`]),
  );
  printBaseline(state);
  printSection(
    'Decisions and questions',
    state.standing.map(({ id, kind, actor, text }) => [id, kind, actor, text]),
  );
}

export function printProblems(state: HiveState): void {
  printSection(
    'Problems',
    state.problems.map((problem) => [problem]),
  );
}

export function printBaseline(state: HiveState): void {
  printSection(
    'Changed before the mount or while ignored, and left alone until they change again',
    state.baseline.map(({ path }) => [path]),
  );
}

export function formatHead({ branch, head }: Pick<HiveState, 'branch' | 'head'>): string {
  return `${branch ?? 'detached HEAD'} ${head ? `at ${formatCommitId(head)}` : 'with no commits'}`;
}

function formatSummary(state: HiveState): string[] {
  const formatToggle = (on: boolean): string => (on ? 'on' : 'off');
  const { team, progress } = state;
  return [
    `${state.repo} is mounted at ${state.mount}. You are ${state.you}.`,
    `On ${formatHead(state)}, ${state.sync}. Auto-commit is ${formatToggle(state.autoCommit)}, push is ${formatToggle(state.autoPush)}.`,
    ...(state.syncDetail ? [state.syncDetail] : []),
    ...(team.role === 'alone'
      ? []
      : [`${team.role === 'host' ? 'Hosting on' : 'Joined to'} ${team.address}.`]),
    ...(progress ? [`${progress.task} ${progress.done}/${progress.total}`] : []),
  ];
}

function formatMachineRow(machine: MachineView): Row {
  return [
    machine.local ? `${machine.name} (here)` : machine.name,
    machine.user,
    machine.state,
    formatHead(machine),
    formatUpstreamStatus(machine),
    machine.dirtyCount === 0 ? 'clean' : formatCount(machine.dirtyCount, 'dirty file'),
  ];
}

function formatUpstreamStatus({ upstream, ahead, behind }: MachineView): string {
  if (upstream === null) return 'no upstream';
  if (ahead === 0 && behind === 0) return `up to date with ${upstream}`;
  if (behind === 0) return `${ahead} ahead of ${upstream}`;
  return `${ahead > 0 ? `${ahead} ahead, ` : ''}${behind} behind ${upstream}`;
}

function formatWaiters({ waiters }: Pick<LockView, 'waiters'>): string {
  return waiters.length === 0 ? '' : ` (waiting: ${waiters.join(', ')})`;
}
