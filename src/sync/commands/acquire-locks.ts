import { sleep } from '../../core/clock.ts';
import { UserError } from '../../core/errors.ts';
import type { Path } from '../../core/path.ts';
import type { Blocker } from '../../guard/events.ts';
import type { SyncContext } from '../context/sync-context.ts';
import type { SyncServices } from '../engine/services.ts';
import { formatBlocker } from '../model/format.ts';

const RETRY_MS = 20;

/** Takes locks as a write would, and keeps them for `ttlMs` if nothing is saved. Waits up to `timeoutMs` for a lock's holder. */
export async function acquireLocks(
  { guard, clock }: SyncContext,
  actor: string,
  paths: readonly Path[],
  { timeoutMs, ttlMs }: { timeoutMs: number; ttlMs: number },
  hostTimeoutMs = Infinity,
): Promise<Blocker | 'wait' | null> {
  const startedAt = clock.now();
  for (let requestedAt = startedAt; ;) {
    const result = await guard.acquireLocks(actor, paths, ttlMs, requestedAt);
    const elapsedMs = clock.now() - startedAt;
    if (
      result === null ||
      (result === 'wait' ? elapsedMs >= hostTimeoutMs : result.by === 'claim' || elapsedMs >= timeoutMs)
    )
      return result;
    await sleep(clock, result === 'wait' ? 1 + elapsedMs / 10 : RETRY_MS);
    if (result !== 'wait') requestedAt = clock.now();
  }
}

/** As `acquireLocks`, and throws if someone is in the way. `remedy` ends the message. */
export async function requireLocks(
  services: SyncServices,
  actor: string,
  paths: readonly Path[],
  timeoutMs: number,
  remedy: string,
): Promise<void> {
  const blocker = (await acquireLocks(services, actor, paths, {
    timeoutMs,
    ttlMs: 10_000,
  })) as Blocker | null;
  if (!blocker) return;
  throw new UserError(
    `${formatBlocker(blocker, services.claims.findIntent(services.names.parse(blocker.actor), [blocker.path]))}. ${remedy}`,
  );
}
