import type { Path } from '../core/path.ts';
import { ABSENT } from '../core/version.ts';
import type { GuardEvent } from './events.ts';

/** Deferrable events are flushed after this long without a new one. */
const DEBOUNCE_MS = 10;
const MAX_BUFFERED_BYTES = 64 * 1024 * 1024;

/** The engine delays creations and deletions anyway, and no request waits for a lock notification. */
function isDeferrable(event: GuardEvent): boolean {
  if (event.type !== 'saved') return event.type === 'lock-acquired' || event.type === 'lock-released';
  return event.before?.version === ABSENT || event.after?.version === ABSENT;
}

/**
 * Buffers and numbers the events for the sync engine. RPCs carry the last sequence number that the engine
 * processed, so the guard can reject a decision about a path that has changed since.
 */
export class EventQueue {
  private events: GuardEvent[] = [];
  private sequence = 0;
  private readonly lastChangeSequences = new Map<Path, number>();
  private lastGitCommandSequence = 0;
  /** Set when a `.gitignore` changes. `Guard.tick` clears it. */
  ignoreRulesChanged = false;

  private isUrgent = false;
  private bufferedBytes = 0;
  private debounce: { readonly startedAt: number; sequence: number; lastEventAt: number } | undefined;

  push(event: GuardEvent): void {
    this.isUrgent ||= !isDeferrable(event);
    if (event.type === 'saved') {
      this.bufferedBytes +=
        (event.before?.content?.bytes.length ?? 0) + (event.after?.content?.bytes.length ?? 0);
    }
    this.sequence++;
    this.events.push(event);
    for (const path of event.type === 'saved'
      ? [event.path]
      : event.type === 'paths-modified'
        ? event.paths
        : []) {
      this.lastChangeSequences.set(path, this.sequence);
      this.ignoreRulesChanged ||= path.endsWith('.gitignore');
    }
    if (event.type === 'git-changed' && event.commandExited) this.lastGitCommandSequence = this.sequence;
  }

  drain(): GuardEvent[] {
    [this.isUrgent, this.bufferedBytes, this.debounce] = [false, 0, undefined];
    return this.events.splice(0);
  }

  /**
   * Returns the delay until the next flush. Bursts are batched, as the main thread would compete for a core.
   */
  getFlushDelayMs(now: number, maxDelayMs: number): number {
    if (this.events.length === 0) return Infinity;
    if (this.isUrgent || this.bufferedBytes > MAX_BUFFERED_BYTES) return 0;
    const debounce = (this.debounce ??= { startedAt: now, sequence: 0, lastEventAt: now });
    if (debounce.sequence !== this.sequence) [debounce.sequence, debounce.lastEventAt] = [this.sequence, now];
    return Math.max(Math.min(debounce.lastEventAt + DEBOUNCE_MS, debounce.startedAt + maxDelayMs) - now, 0);
  }

  hasPathChangedSince(path: Path, eventSequence: number): boolean {
    return (this.lastChangeSequences.get(path) ?? 0) > eventSequence;
  }

  hasGitCommandExitedSince(eventSequence: number): boolean {
    return this.lastGitCommandSequence > eventSequence;
  }

  /** Drops the records up to `eventSequence`. No later call may pass a lower value. */
  pruneChangeHistory(eventSequence: number): void {
    for (const [path, sequence] of this.lastChangeSequences)
      if (sequence <= eventSequence) this.lastChangeSequences.delete(path);
  }
}
