import type { GitCommand, Identity } from '../agents/identity.ts';
import type { Path } from '../core/path.ts';
import { WAIT } from '../fs/gate.ts';
import type { BaselineFiles } from './baseline-files.ts';
import type { GuardContext } from './context.ts';
import type { Blocker } from './events.ts';
import type { LockManager } from './lock-manager.ts';

/** A branch switch is refused if another live agent saved within this window. */
const RECENT_SAVE_WINDOW_MS = 10 * 60 * 1000;
/** How long `hive run --wait` reserves the worktree for its command to start. */
const RESERVATION_TTL_MS = 5000;

interface RunningCommand {
  readonly command: GitCommand;
  readonly actor: string;
  readonly refused: boolean;
  /** The paths that a whole-tree command has changed so far. */
  readonly modifiedPaths: Set<Path>;
}

function isWholeTree({ effect }: GitCommand): boolean {
  return effect === 'whole-tree' || effect === 'switch';
}

/** Provides mutual exclusion between users' Git commands, Hive's own Git operations and other actors' edits. */
export class GitCommandCoordinator {
  private readonly running = new Map<number, RunningCommand>();
  /** True while Hive updates HEAD and the index. Users' new Git commands are deferred meanwhile. */
  isMutexHeld = false;
  private reservation: { readonly actor: string; readonly expiresAt: number } | undefined;
  /** One uncommitted path per actor, as reported by the sync engine. */
  uncommittedChanges: readonly { readonly actor: string; readonly path: Path }[] = [];
  /** The event sequence at which `uncommittedChanges` was computed. */
  uncommittedEventSequence = 0;
  readonly liveAgents = new Set<string>();

  constructor(
    private readonly context: GuardContext,
    private readonly lockManager: LockManager,
    private readonly baseline: BaselineFiles,
  ) {}

  /** Decides once per command, at its first request, so that a command is never partially refused. */
  admitCommand(
    { git, actor, forced }: Identity,
    isClosing: boolean,
  ): RunningCommand | typeof WAIT | undefined {
    if (!git || git.effect === 'reading') return undefined;
    const existing = this.running.get(git.process.pid);
    if (existing?.command.process.startTime === git.process.startTime) return existing;
    if (this.isMutexHeld) return WAIT;
    this.reapExitedCommands();
    const blocker =
      isWholeTree(git) && !forced ? this.findCommandBlocker(actor.name, git.effect === 'switch') : undefined;
    // The previous Git command may have committed that change.
    if (blocker?.by === 'uncommitted' && this.isUncommittedListStale()) return WAIT;
    if (blocker) {
      this.context.eventQueue.push({
        type: 'operation-refused',
        actor: actor.name,
        target: { command: git.title },
        cause: blocker,
      });
    } else if (isWholeTree(git)) {
      this.reservation = undefined;
    }
    const running = {
      command: git,
      actor: actor.name,
      refused: isClosing || blocker !== undefined,
      modifiedPaths: new Set<Path>(),
    };
    this.running.set(git.process.pid, running);
    return running;
  }

  /**
   * Records that a whole-tree command is about to change `path`, which is rescanned after the command exits.
   */
  recordWrite({ actor, modifiedPaths }: RunningCommand, path: Path, secret: boolean): void {
    const { readTracker, disk, eventQueue } = this.context;
    const needsSnapshot = this.baseline.has(path) || readTracker.hasReaders(path);
    const before = needsSnapshot && !secret && !modifiedPaths.has(path) ? disk.capture(path) : undefined;
    if (before) eventQueue.push({ type: 'git-overwrite', path, actor, before });
    modifiedPaths.add(path);
    readTracker.recordChange(path, actor, before?.version, undefined);
    readTracker.recordWrite(actor, path);
  }

  ownsWorktree(running: RunningCommand | undefined): running is RunningCommand {
    return running !== undefined && !running.refused && isWholeTree(running.command);
  }

  /**
   * Returns a blocker if an actor other than `actor` runs a whole-tree command or has reserved the worktree.
   */
  findWorktreeBlocker(actor: string): Blocker | undefined {
    if (this.running.size > 0) this.reapExitedCommands();
    let owner =
      this.reservation && this.reservation.expiresAt > this.context.now() ? this.reservation.actor : actor;
    for (const running of this.running.values()) if (this.ownsWorktree(running)) owner = running.actor;
    return owner === actor ? undefined : { actor: owner, path: '', by: 'git' };
  }

  reserveWorktree(actor: string, isBranchSwitch: boolean): Blocker | undefined {
    const blocker = this.findCommandBlocker(actor, isBranchSwitch);
    if (!blocker) this.reservation = { actor, expiresAt: this.context.now() + RESERVATION_TTL_MS };
    return blocker;
  }

  /** Returns a running, admitted command, which may be modifying HEAD, the index or the worktree. */
  findActiveCommand(): RunningCommand | undefined {
    this.reapExitedCommands();
    return [...this.running.values()].find((running) => !running.refused);
  }

  isModifiedByCommand(path: Path): boolean {
    for (const { modifiedPaths } of this.running.values()) if (modifiedPaths.has(path)) return true;
    return false;
  }

  get isEmpty(): boolean {
    return this.running.size === 0;
  }

  reapExitedCommands(): void {
    for (const [pid, { command, actor, refused, modifiedPaths }] of this.running) {
      if (this.context.processes.isAlive(command.process)) continue;
      this.running.delete(pid);
      if (refused) continue;
      this.context.eventQueue.push({ type: 'git-changed', commandExited: true });
      const isBranchSwitch = command.effect === 'switch' && command.title !== 'git stash';
      if (modifiedPaths.size > 0)
        this.context.eventQueue.push({
          type: 'paths-modified',
          actor,
          paths: [...modifiedPaths],
          isBranchSwitch,
        });
      this.context.mount.retryDeferredRequests();
    }
  }

  private isUncommittedListStale(): boolean {
    return (
      this.uncommittedChanges.length > 0 &&
      this.context.eventQueue.hasGitCommandExitedSince(this.uncommittedEventSequence)
    );
  }

  private findCommandBlocker(actor: string, isBranchSwitch: boolean): Blocker | undefined {
    const { lockTable, classifier, now } = this.context;
    const uncommittedChange =
      lockTable.findLockBlocker(actor, (path) => classifier.getPathClass(path) === 'shared') ??
      this.uncommittedChanges.find((entry) => entry.actor !== actor);
    if (uncommittedChange)
      return { actor: uncommittedChange.actor, path: uncommittedChange.path, by: 'uncommitted' };
    const blocker =
      this.findWorktreeBlocker(actor) ?? lockTable.findClaimBlocker(actor, now(), (claim) => claim.local);
    if (blocker || !isBranchSwitch) return blocker;
    for (const agent of this.liveAgents) {
      const savedAt = this.lockManager.lastSaveAt.get(agent);
      if (agent !== actor && savedAt && now() - savedAt < RECENT_SAVE_WINDOW_MS)
        return { actor: agent, path: '', by: 'recent' };
    }
    return undefined;
  }
}
