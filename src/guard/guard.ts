import { LRUCache } from 'lru-cache';
import type { Actor, Identity } from '../agents/identity.ts';
import type { Path } from '../core/path.ts';
import { ABSENT_SNAPSHOT, type Snapshot } from '../core/snapshot.ts';
import { ABSENT } from '../core/version.ts';
import { type Caller, type Change, type Permit, type Reader, type DenialCode, WAIT } from '../fs/gate.ts';
import {
  NO_AFFECTED_PATHS,
  type AffectedPaths,
  getAffectedPaths,
  startsNewContent,
  type AffectedFile,
} from './affected-paths.ts';
import { BaselineFiles } from './baseline-files.ts';
import type { GuardContext, GuardPorts } from './context.ts';
import { EventQueue } from './event-queue.ts';
import { type Blocker, OUTSIDE_ACTOR } from './events.ts';
import { GitCommandCoordinator } from './git-command-coordinator.ts';
import {
  isHeadStateDirectory,
  isGitConfig,
  isInGitDirectory,
  removesHistory,
  isGitAbortPoint,
  isHeadStateFile,
  modifiesHiveState,
} from './git-paths.ts';
import { LocalLockTable } from './local-lock-table.ts';
import { LockManager } from './lock-manager.ts';
import { OpenFileTable } from './open-file-table.ts';
import { ReadTracker } from './read-tracker.ts';
import { reportExternalChange, SaveRecorder } from './save-recorder.ts';
import { reportSecretFile } from './secret-files.ts';
import { StaleSaveDetector } from './stale-save-detector.ts';

const REAP_INTERVAL_MS = 500;
/** The tick interval while a request waits for a timeout or a process exit. */
const POLL_INTERVAL_MS = 10;
const MAX_NAME_ONLY_ACTORS = 1000;

type ChangeDecision = DenialCode | typeof WAIT | Permit;

/** Authorizes reads and changes synchronously, at system-call time. */
export class Guard {
  readonly context: GuardContext;
  readonly lockManager: LockManager;
  readonly staleSaveDetector: StaleSaveDetector;
  readonly gitCoordinator: GitCommandCoordinator;
  readonly baseline: BaselineFiles;
  private readonly saveRecorder: SaveRecorder;
  private readonly knownActors = new Set<string>();
  /** Actors without a process never exit, so the least recently used one is evicted. */
  private readonly nameOnlyActors = new LRUCache<string, Actor>({
    max: MAX_NAME_ONLY_ACTORS,
    dispose: (actor, _, reason) => void (reason === 'evict' && this.removeActor(actor)),
  });
  private reapedAt = 0;
  private gitPolledAt = 0;
  /** When to retry the requests that wait for a lock's release. */
  private retryAt: number | undefined;
  /**
   * `starting` until the sync engine has recovered the previous mount's state; `closing` during the final
   * commit.
   */
  phase: 'starting' | 'serving' | 'closing' = 'starting';

  constructor(ports: GuardPorts) {
    this.context = {
      ...ports,
      eventQueue: new EventQueue(),
      lockTable: new LocalLockTable(),
      readTracker: new ReadTracker(),
      localFileCreationTimes: new LRUCache({ max: 256 }),
      openFiles: new OpenFileTable(),
    };
    this.lockManager = new LockManager(this.context);
    this.staleSaveDetector = new StaleSaveDetector(this.context, this.lockManager);
    this.baseline = new BaselineFiles(this.context);
    this.gitCoordinator = new GitCommandCoordinator(this.context, this.lockManager, this.baseline);
    this.saveRecorder = new SaveRecorder(this.context, this.lockManager, (path) =>
      this.gitCoordinator.isModifiedByCommand(path),
    );
  }

  authorizeRead(
    caller: Caller,
    path: Path,
    isOutdated = false,
  ): DenialCode | typeof WAIT | Reader | undefined {
    const { classifier, readTracker, openFiles } = this.context;
    reportSecretFile(this.context, path);
    const startsGit = path === '.git/HEAD' || isGitAbortPoint(path);
    if (!startsGit && classifier.getPathClass(path) === 'local') return undefined;
    const identity = this.identify(caller, startsGit, path);
    if (!identity) return WAIT;
    if (startsGit) {
      const running = this.gitCoordinator.admitCommand(identity, this.phase === 'closing');
      return running === WAIT ? WAIT : running?.refused && isGitAbortPoint(path) ? 'EBUSY' : undefined;
    }
    const openFile = openFiles.get(path);
    const { name } = identity.actor;
    if (!identity.countsAsRead) return undefined;
    if (isOutdated) readTracker.recordOutdatedRead(name, path);
    // An actor's read of its own unfinished write is not a distinct version.
    else readTracker.recordRead(name, path, openFile?.actor === name ? undefined : openFile?.midWrite);
    return identity.actor;
  }

  authorizeChange(caller: Caller, change: Change): ChangeDecision {
    const inGit = isInGitDirectory(change.path) || ('from' in change && isInGitDirectory(change.from));
    if (inGit && modifiesHiveState(change)) return 'EPERM';
    if ('from' in change) reportSecretFile(this.context, change.from);
    const affected = getAffectedPaths(change, this.context);
    if (affected === NO_AFFECTED_PATHS && startsNewContent(change))
      this.context.localFileCreationTimes.set(change.path, this.context.now());
    const addsDirectory = change.kind === 'create' && change.type === 'directory';
    if (affected === NO_AFFECTED_PATHS && !inGit && !addsDirectory) return this.permitLocal(change);

    const identity = this.identify(caller, true, change.path);
    if (!identity) return WAIT;
    const running = this.gitCoordinator.admitCommand(identity, this.phase === 'closing');
    if (running === WAIT) return WAIT;
    if (running?.refused) return 'EBUSY';
    if (inGit && removesHistory(change) && !identity.isGit && !identity.git) return 'EPERM';
    if (inGit && !running && isHeadStateFile(change.path))
      this.context.eventQueue.push({ type: 'git-changed', commandExited: false });
    if (affected === NO_AFFECTED_PATHS) return this.permitLocal(change);
    if (this.phase === 'starting') return WAIT;
    if (this.phase === 'closing' && !running) return 'EBUSY';
    if (this.baseline.requestBackups(affected.targets)) return WAIT;
    if (!this.gitCoordinator.ownsWorktree(running))
      return this.authorizeSharedChange(caller, identity, change, affected);

    for (const { path, secret } of affected.targets) this.gitCoordinator.recordWrite(running, path, secret);
    return this.permitLocal(change);
  }

  onExternalChange(path: Path): void {
    const { classifier, eventQueue } = this.context;
    classifier.recordChange(path);
    reportSecretFile(this.context, path);
    if (path === '' || isHeadStateFile(path)) eventQueue.push({ type: 'git-changed', commandExited: false });
    if (isGitConfig(path)) eventQueue.push({ type: 'config-changed' });
    if (path !== '' && classifier.getPathClass(path) === 'local' && classifier.isLocalDirectory(path)) return;
    reportExternalChange(this.context, path);
  }

  shouldWatch(directory: Path): boolean {
    return isHeadStateDirectory(directory) || !this.context.classifier.isLocalDirectory(directory);
  }

  /** Returns the delay until the next tick, in milliseconds. */
  tick(): number {
    const { mount, eventQueue, processes, now } = this.context;
    if (now() - this.reapedAt >= REAP_INTERVAL_MS) {
      this.reapedAt = now();
      for (const actor of processes.reap()) this.removeActor(actor);
    }
    if (!this.gitCoordinator.isEmpty && now() - this.gitPolledAt >= POLL_INTERVAL_MS) {
      this.gitPolledAt = now();
      this.gitCoordinator.reapExitedCommands();
    }
    if (eventQueue.ignoreRulesChanged) mount.refreshWatches();
    eventQueue.ignoreRulesChanged = false;
    if (this.retryAt !== undefined && now() >= this.retryAt) {
      this.retryAt = undefined;
      mount.retryDeferredRequests();
    }
    const locksPending = this.lockManager.releaseExpiredLocks();
    return !this.gitCoordinator.isEmpty || locksPending || this.retryAt !== undefined
      ? POLL_INTERVAL_MS
      : REAP_INTERVAL_MS;
  }

  identify({ tid }: Caller, exact: boolean, path?: Path): Identity | undefined {
    const identity = this.context.processes.identify(tid, exact, path);
    if (!identity) return undefined;
    const { actor } = identity;
    if (actor.process) this.nameOnlyActors.delete(actor.name);
    else this.nameOnlyActors.set(actor.name, actor);
    if (!this.knownActors.has(actor.name)) {
      this.knownActors.add(actor.name);
      if (actor.kind === 'agent' || (actor.kind === 'named' && actor.process))
        this.gitCoordinator.liveAgents.add(actor.name);
      this.context.eventQueue.push({ type: 'actor-started', actor });
    }
    return identity;
  }

  findBlocker(actor: string, { targets, directories }: AffectedPaths): Blocker | undefined {
    const { lockTable, now } = this.context;
    let blocker = this.gitCoordinator.findWorktreeBlocker(actor);
    for (const { path } of targets) blocker ??= lockTable.findPathBlocker(actor, path, now());
    for (const directory of directories) blocker ??= lockTable.findSubtreeBlocker(actor, directory, now());
    return blocker;
  }

  private removeActor(actor: Actor): void {
    if (!this.knownActors.delete(actor.name)) return;
    this.context.readTracker.removeActor(actor.name);
    this.gitCoordinator.liveAgents.delete(actor.name);
    this.lockManager.removeActor(actor.name);
    this.context.eventQueue.push({ type: 'actor-ended', actor });
  }

  private authorizeSharedChange(
    caller: Caller,
    identity: Identity,
    change: Change,
    affected: AffectedPaths,
  ): ChangeDecision {
    const actor = identity.actor.name;
    const { targets } = affected;
    const blocker = this.findBlocker(actor, affected);
    if (
      blocker &&
      change.kind === 'open' &&
      this.lockManager.shouldWaitForRelease(actor, blocker, caller.arrivedAt)
    ) {
      this.retryAt ??= this.context.now() + POLL_INTERVAL_MS;
      return WAIT;
    }
    if (blocker) return this.refuse(actor, change, blocker);

    const overwrites = change.kind === 'truncate' || (change.kind === 'open' && !change.append);
    const expectsRead =
      change.kind === 'open' &&
      change.reads &&
      this.context.readTracker.readsThroughWriteHandles(actor, change.path);
    const needsStaleCheck = overwrites && !identity.isGit && !expectsRead;
    if (
      needsStaleCheck &&
      targets.some(({ path }) => this.staleSaveDetector.refuseOverwriteIfStale(actor, path))
    )
      return 'ESTALE';
    const snapshotsBefore = targets.map((target) => this.captureContentBefore(target));
    const lockTargets = targets.map(({ path, secret, inDirectory, from }, index) => ({
      path,
      isLocalOnly:
        secret || snapshotsBefore[index]?.version === ABSENT || (inDirectory === true && from !== undefined),
    }));
    const denial = this.lockManager.acquireLocks(actor, lockTargets, caller.arrivedAt);
    if (denial) return denial === WAIT ? WAIT : this.refuse(actor, change, denial);

    const lastTarget = targets.at(-1);
    if (
      change.kind !== 'rename' ||
      lastTarget?.path !== change.path ||
      lastTarget.inDirectory ||
      identity.isGit
    ) {
      return this.saveRecorder.createPermit({ actor, change, targets, snapshotsBefore });
    }
    const result = this.staleSaveDetector.checkRename(
      actor,
      change.from,
      change.path,
      snapshotsBefore.at(-1),
    );
    if (result === WAIT) return WAIT;
    if (result === 'refused') return 'ESTALE';
    return this.saveRecorder.createPermit({
      actor,
      change,
      targets,
      snapshotsBefore,
      merge: result === 'accepted' ? undefined : result,
    });
  }

  private captureContentBefore({
    path,
    creates,
    removes,
    secret,
    inDirectory,
  }: AffectedFile): Snapshot | undefined {
    if (creates) return ABSENT_SNAPSHOT;
    // The sync engine already stores the content of a version that was saved through the mount.
    const version = removes ? this.context.readTracker.getCurrentVersion(path) : undefined;
    if (version && version !== ABSENT) return { version, content: null };
    const openFile = this.context.openFiles.get(path);
    return secret || inDirectory ? undefined : openFile ? openFile.before : this.context.disk.capture(path);
  }

  private permitLocal(change: Change): Permit {
    return this.saveRecorder.createPermit({ actor: OUTSIDE_ACTOR, change, targets: [], snapshotsBefore: [] });
  }

  private refuse(actor: string, change: Change, cause: Blocker): DenialCode {
    const path = cause.by === 'lock' ? cause.path : change.path;
    this.context.eventQueue.push({ type: 'operation-refused', actor, target: { path }, cause });
    return 'EBUSY';
  }
}
