import { LRUCache } from 'lru-cache';
import { pathFromText, type Path } from '../core/path.ts';
import { sanitizeActorName } from './actor-name.ts';
import { ActorRegistry } from './actor-registry.ts';
import { GitCommandDetector } from './git-command-detector.ts';
import type { Actor, Identity } from './identity.ts';
import { UNKNOWN_ACTOR } from './identity.ts';
import { getAncestry, ProcessTree, type ProcessNode } from './process-tree.ts';
import {
  hasSameIdentity,
  getProcessKey,
  readThreadGroupStat,
  readProcessStat,
  type ProcessStat,
} from './process.ts';
import { BackingTree } from './backing-tree.ts';

export interface CallerResolverOptions {
  /** `root` and `mountPoint` are absolute text strings without symlinks. */
  readonly root: string;
  readonly mountPoint: string;
  readonly wakeupFd: number;
  /** Git aliases by name. */
  readonly aliases: Record<string, string>;
}

interface CachedThread {
  readonly stat: ProcessStat;
  readonly ancestry: readonly ProcessNode[];
  readonly isUnderServer: boolean;
  identity: Identity;
  expiresAt: number;
  /** The number of consecutive `stat` reads that found the thread unchanged. */
  unchangedCount: number;
}

/** Far shorter than the time for a pid to be reused. */
const CACHE_TTL_MS = 50;
/** After this many calls an exec is unlikely, so `exact` lookups may use the cache for STABLE_CACHE_TTL_MS. */
const STABLE_UNCHANGED_COUNT = 16;
const STABLE_CACHE_TTL_MS = 2;
const UNKNOWN_IDENTITY: Identity = {
  actor: UNKNOWN_ACTOR,
  pid: 0,
  git: null,
  isGit: false,
  countsAsRead: false,
  forced: false,
};

/** Resolves a request's thread id to an identity. Runs on the serving thread, and never accesses the mount. */
export class CallerResolver {
  readonly #tree: ProcessTree;
  readonly #git: GitCommandDetector;
  readonly #actors = new ActorRegistry();
  readonly #endedActors: Actor[] = [];
  readonly #threads = new LRUCache<number, CachedThread>({ max: 2048 });

  constructor({ root, mountPoint, wakeupFd, aliases }: CallerResolverOptions) {
    this.#tree = new ProcessTree(wakeupFd);
    this.#git = new GitCommandDetector(
      new BackingTree(pathFromText(root), pathFromText(mountPoint)),
      aliases,
    );
  }

  /**
   * `tid` must be blocked in a request about `path`. Returns undefined while the lookup is pending: defer the
   * request and retry when `wakeupFd` is signaled. Without `exact`, an exec may be detected up to
   * CACHE_TTL_MS late.
   */
  identify(tid: number, exact = false, path?: Path): Identity | undefined {
    const cached = this.#threads.get(tid);
    const remainingTtlMs = cached ? cached.expiresAt - Date.now() : 0;
    const isStable =
      cached &&
      cached.unchangedCount >= STABLE_UNCHANGED_COUNT &&
      remainingTtlMs > CACHE_TTL_MS - STABLE_CACHE_TTL_MS;
    if (cached && (exact ? isStable && !path?.startsWith('.git/') : remainingTtlMs > 0))
      return cached.identity;
    const stat = tid > 0 ? readProcessStat(tid) : undefined;
    if (!stat) return UNKNOWN_IDENTITY;
    const thread =
      cached && hasSameIdentity(cached.stat, stat) ? this.#refreshThread(cached) : this.#resolveThread(stat);
    if (!thread) return undefined;
    if (thread.isUnderServer)
      return { ...thread.identity, actor: this.#actors.resolveActor(thread.ancestry, path) };
    const { stat: processStat, program } = thread.ancestry[0]!;
    const mayExec = processStat.isForkWithoutExec || program.isShell;
    thread.expiresAt = mayExec ? 0 : Date.now() + CACHE_TTL_MS;
    return thread.identity;
  }

  /** Binds the already identified process `pid`, and its descendants, to one actor. */
  bind(pid: number, { name, forced }: { name?: string; forced: boolean }): Actor {
    const process = readProcessStat(pid);
    if (!process) return UNKNOWN_ACTOR;
    const node = this.#tree.resolveNode(process);
    const current = node && this.#actors.resolveActor(getAncestry(node));
    const explicitName = sanitizeActorName(name ?? '');
    const keepsActor =
      (current?.kind === 'named' || current?.kind === 'agent') &&
      (explicitName ?? current.name) === current.name;
    const actor =
      keepsActor && (current.process || !explicitName)
        ? current
        : this.#actors.add(`run ${getProcessKey(process)}`, {
            name: explicitName ?? this.#actors.allocateName('run'),
            kind: 'named',
            process,
          });
    this.#actors.bind({ process, actor, forced });
    this.#threads.clear();
    return actor;
  }

  /**
   * Binds `pid` to session `id` of the shared server among its ancestors, and returns the session's actor.
   * Only hooks set `mayCreate`: without hooks, patches cannot be attributed to a session.
   */
  joinSession(pid: number, id: string, mayCreate: boolean): Actor | undefined {
    const process = readProcessStat(pid);
    const node = process && this.#tree.resolveNode(process);
    const server = node && getAncestry(node).find(({ program }) => program.agent);
    if (!process || !server?.program.isSharedServer) return undefined;
    const actors = this.#actors;
    const createActor = (): Actor =>
      actors.add(`session ${id}`, {
        name: actors.allocateName(server.program.agent!),
        kind: 'agent',
        process: server.stat,
      });
    const session =
      actors.sessions.get(id) ??
      (mayCreate
        ? actors.sessions.open(id, server, actors.resolveActor(getAncestry(server)), createActor)
        : undefined);
    if (session) actors.bind({ process, actor: session.actor, forced: false });
    return session?.actor;
  }

  /** Attributes the server's changes to `paths` to session `id`, until the next call. */
  expectEdits(id: string, paths: readonly Path[]): void {
    this.#actors.sessions.expectEdits(id, paths);
  }

  endSession(id: string): void {
    this.#actors.sessions.close(id);
    const actor = this.#actors.remove(`session ${id}`);
    if (actor) this.#endedActors.push(actor);
  }

  /** Lists the actors of shared servers without hooks, each of which may represent several sessions. */
  listSharedServerActors(): string[] {
    return this.#actors.sessions
      .listServersWithoutHooks()
      .map((server) => this.#actors.resolveActor(getAncestry(server)).name);
  }

  setAliases(aliases: Record<string, string>): void {
    this.#git.aliases = aliases;
  }

  /** Returns the actors that have ended since the last call. */
  reap(): Actor[] {
    const endedActors = this.#actors.reap();
    if (endedActors) this.#threads.clear();
    return [...(endedActors ?? []), ...this.#endedActors.splice(0)];
  }

  /** Frees the cache entries of exited processes. */
  pruneExitedProcesses(): void {
    this.#threads.clear();
    this.#tree.pruneExitedProcesses();
  }

  #refreshThread(thread: CachedThread): CachedThread {
    thread.unchangedCount++;
    const git = this.#git.findHighestRankedCommand(thread.ancestry);
    if (git !== thread.identity.git) thread.identity = { ...thread.identity, git };
    return thread;
  }

  #resolveThread(stat: ProcessStat): CachedThread | undefined {
    const process = stat.isMainThread ? stat : (readThreadGroupStat(stat.pid) ?? stat);
    const node = this.#tree.resolveNode(process, true);
    if (!node) return undefined;
    const ancestry = getAncestry(node);
    const isGit = node.program.git !== undefined;
    const identity = {
      actor: this.#actors.resolveActor(ancestry),
      pid: process.pid,
      git: this.#git.findHighestRankedCommand(ancestry),
      isGit,
      countsAsRead: !isGit && !node.program.isSearchTool,
      forced: this.#actors.isForced(ancestry),
    };
    const isUnderServer = ancestry.some(({ program }) => program.isSharedServer);
    const thread = { stat, ancestry, isUnderServer, identity, expiresAt: 0, unchangedCount: 0 };
    this.#threads.set(stat.pid, thread);
    return thread;
  }
}
