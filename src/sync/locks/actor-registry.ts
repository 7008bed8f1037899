import { type Actor, UNKNOWN_ACTOR } from '../../agents/identity.ts';
import type { MachineReport } from '../../protocol/values.ts';
import type { SyncContext } from '../context/sync-context.ts';
import type { ClaimManager } from './claim-manager.ts';
import type { DebounceWindows } from './debounce-windows.ts';

/** An actor that is only a name is forgotten after this long without activity. */
const NAMED_ACTOR_TTL_MS = 60 * 60 * 1000;

export const UNKNOWN_CALLER_MESSAGE =
  'Hive cannot see the process behind some requests. All such programs count as the one actor `unknown`, so they are not ' +
  'locked out against each other. Run them in the pid namespace of the mount, or in one below it.';

interface Dependencies extends SyncContext {
  readonly claims: ClaimManager;
  readonly windows: DebounceWindows;
}

/** The actors on this machine that status shows: agents, and whoever has saved or claimed. */
export class ActorRegistry {
  private readonly kinds = new Map<string, Actor['kind']>();
  private readonly activeAt = new Map<string, number>();

  constructor(private readonly context: Dependencies) {}

  handleStarted({ name, kind }: Actor): void {
    this.kinds.set(name, kind);
    if (kind === 'agent' || kind === 'named') this.markActive(name);
  }

  markActive(name: string): void {
    this.activeAt.set(name, this.context.clock.now());
    if (name === UNKNOWN_ACTOR.name && this.kinds.get(name) === UNKNOWN_ACTOR.kind)
      this.context.problems.set('caller', UNKNOWN_CALLER_MESSAGE);
  }

  handleEnded(name: string): void {
    const { windows, claims, onError } = this.context;
    this.kinds.delete(name);
    if (!this.activeAt.delete(name)) return;
    // The claim's intent is the commit's subject, so the claim is released second.
    void windows
      .finish(name)
      .then(() => (this.kinds.has(name) ? undefined : claims.release(name, null, false)))
      .catch(onError);
  }

  list(): MachineReport['actors'] {
    const now = this.context.clock.now();
    const getKind = (name: string): string => this.kinds.get(name) ?? 'named';
    for (const [name, at] of this.activeAt)
      if (getKind(name) === 'named' && now - at > NAMED_ACTOR_TTL_MS) this.activeAt.delete(name);
    return [...this.activeAt].map(([name, lastActiveAt]) => ({ name, kind: getKind(name), lastActiveAt }));
  }
}
