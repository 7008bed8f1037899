import type { GuardEvent } from '../../guard/events.ts';
import type { SyncContext } from '../context/sync-context.ts';
import type { Ledger } from '../ledger/ledger.ts';
import { formatBlocker, formatPath } from '../model/format.ts';
import type { ClaimManager } from './claim-manager.ts';

/** The kernel and some agents retry a refused call at once. Within this window, that is one refusal. */
const DEDUPLICATION_WINDOW_MS = 2000;
const MAX_PER_WINDOW = 100;

/** Writes the guard's refusals to the ledger. */
export class RefusalLog {
  private readonly logged = new Set<string>();
  private windowEndsAt = 0;

  constructor(
    private readonly context: SyncContext & { readonly ledger: Ledger; readonly claims: ClaimManager },
  ) {}

  record({ actor, target, cause }: Omit<Extract<GuardEvent, { type: 'operation-refused' }>, 'type'>): void {
    const { clock, ledger, claims, names } = this.context;
    const other = names.parse(cause.actor);
    const operation = 'command' in target ? `run \`${target.command}\`` : `change ${formatPath(target.path)}`;
    const explanation =
      cause.by === 'stale'
        ? `${cause.actor} has changed it since it was last read. Read it again, then save`
        : formatBlocker(cause, claims.findIntent(other, [cause.path]));
    const text = `could not ${operation}: ${explanation}`;
    if (clock.now() >= this.windowEndsAt) {
      this.logged.clear();
      this.windowEndsAt = clock.now() + DEDUPLICATION_WINDOW_MS;
    }
    if (this.logged.has(`${actor} ${text}`) || this.logged.size >= MAX_PER_WINDOW) return;
    this.logged.add(`${actor} ${text}`);
    const paths = 'path' in target ? [target.path] : [];
    const mentionedPaths = 'path' in cause && cause.path !== '' ? [cause.path] : [];
    ledger.append({ kind: 'refusal', actor, text, paths, mentionedPaths, other });
  }
}
