import { LRUCache } from 'lru-cache';
import { ContextDiffTracker } from '../agents/context/context-diff-tracker.ts';
import { quoteText, quoteIfNeeded } from '../agents/context/quote.ts';
import { isWithin, type Path, pathFromText, pathToText } from '../core/path.ts';
import type { Blocker } from '../guard/events.ts';
import type { ControlArgs, ControlResults } from '../protocol/control.ts';
import { isSafePath } from '../protocol/safe-path.ts';
import { acquireLocks } from '../sync/commands/acquire-locks.ts';
import { flushPendingSaves } from '../sync/commands/wait.ts';
import type { RequestContext, Workspace } from './workspace.ts';

/** Exceeds another actor's debounce window plus its commit, and is well below the client's hook timeout. */
const LOCK_TIMEOUT_MS = 2500;

/** Covers a permission prompt between the `before` hook and the edit. */
const LOCK_HOLD_MS = 15_000;

type Hook = ControlArgs<'hook'>;

/** Handles `hive hook` requests for each event of an agent's turn. */
export class AgentHooks {
  private readonly contextTrackers = new LRUCache<string, ContextDiffTracker>({
    max: 256,
    memoMethod: () => new ContextDiffTracker(),
  });

  constructor(private readonly workspace: Workspace) {}

  async handleHook(hook: Hook, request: RequestContext): Promise<ControlResults['hook']> {
    const { guard, windows, claims } = this.workspace.sync;
    const { callers } = this.workspace;
    const { event, session } = hook;
    const sessionActor =
      session === undefined ? undefined : await callers.joinSession(request.pid, session, true);
    const actor = sessionActor?.name ?? request.actor;
    const writes = parseSafePaths(hook.writes);

    if (event === 'before') {
      const deny = await this.authorizeEdit(actor, writes, parseSafePaths(hook.overwrites));
      if (deny !== undefined) return { deny };
      await guard.recordModelReads(actor, parseSafePaths(hook.reads), '');
    }
    if (sessionActor && hook.command === undefined)
      await callers.expectEdits(session!, event === 'before' ? writes : []);
    if (event === 'after')
      await guard.recordModelReads(actor, parseSafePaths(hook.overwrites), pathFromText(hook.command ?? ''));
    if (event === 'after' || event === 'failed') await guard.releaseUnusedLocks(actor, writes);
    if (event === 'stop' || event === 'end')
      await flushPendingSaves(this.workspace.sync).then(() => windows.finish(actor));
    if (event === 'end') await claims.release(actor, null, false);
    if (event === 'end' && sessionActor) await callers.endSession(session!);
    return hook.canTell ? { context: this.renderHookContext(actor, hook) } : {};
  }

  private renderHookContext(actor: string, { event, session }: Hook): string | undefined {
    const tracker = this.contextTrackers.memo(`${actor}\n${session}`);
    const state = this.workspace.getState(actor);
    return event === 'start'
      ? tracker.renderFull(state)
      : tracker.renderDiff(state, { urgentOnly: event !== 'turn' });
  }

  /** Locks every path in `writes` and checks `overwrites` for staleness. Returns the denial reason, if any. */
  private async authorizeEdit(
    actor: string,
    writes: Path[],
    overwrites: Path[],
  ): Promise<string | undefined> {
    const { guard, refusals } = this.workspace.sync;
    if (writes.length === 0) return undefined;
    const blocker = await acquireLocks(
      this.workspace.sync,
      actor,
      writes,
      { timeoutMs: LOCK_TIMEOUT_MS, ttlMs: LOCK_HOLD_MS },
      LOCK_TIMEOUT_MS,
    );
    if (blocker === 'wait')
      return 'Hive is still waiting for the lock. Nothing was changed. Try the edit again.';
    if (blocker) {
      const path = writes.find((candidate) => isWithin(candidate, blocker.path)) ?? writes[0]!;
      refusals.record({ actor, target: { path }, cause: blocker });
      return this.formatBusyMessage(path, blocker);
    }
    for (const path of overwrites) {
      const changedBy = await guard.findWriterSinceModelRead(actor, path);
      if (changedBy === null) continue;
      await guard.releaseUnusedLocks(actor, writes);
      refusals.record({
        actor,
        target: { path },
        cause: { by: 'stale', actor: changedBy },
      });
      return (
        `Hive: ${quoteIfNeeded(changedBy)} has changed ${quoteIfNeeded(pathToText(path))} since you read it, and this write would ` +
        'erase that. Nothing was changed. Read the file again, then redo your edit.'
      );
    }
    return undefined;
  }

  private formatBusyMessage(path: Path, { actor, by, path: lockedPath }: Blocker): string {
    const { claims, names } = this.workspace.sync;
    const intent = claims.findIntent(names.parse(actor), [lockedPath]);
    const activity =
      by === 'claim' ? 'has claimed it' : by === 'git' ? 'is running a Git command' : 'is editing it';
    return (
      `Hive: ${quoteIfNeeded(pathToText(path))} is busy: ${quoteIfNeeded(actor)} ${activity}${intent ? ` for ${quoteText(intent)}` : ''}. ` +
      'Nothing was changed. Work on other files first, or queue with "hive claim PATH --wait" and then read the ' +
      'file again. Other ways of writing it are refused too.'
    );
  }
}

function parseSafePaths(paths: readonly string[]): Path[] {
  return paths.map(pathFromText).filter(isSafePath);
}
