import type { Path } from '../core/path.ts';

export interface Holder {
  /** A machine's id, which is random and has the lifetime of its store. */
  machine: string;
  actor: string;
}

/** A lock, or a claim with its `intent`. */
export interface ConflictingLock extends Holder {
  path: Path;
  intent?: string | undefined;
}

export function isSameHolder(a: Holder, b: Holder): boolean {
  return a.machine === b.machine && a.actor === b.actor;
}
