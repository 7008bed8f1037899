import { UNKNOWN_ACTOR } from '../../agents/identity.ts';
import { UserError } from '../../core/errors.ts';
import { isWithin, type Path } from '../../core/path.ts';
import type { SyncServices } from '../engine/services.ts';
import { UNKNOWN_CALLER_MESSAGE } from '../locks/actor-registry.ts';
import { formatPathList } from '../model/format.ts';
import { flushPendingSaves } from './wait.ts';

/** The list goes whole to every machine and every view. */
const MAX_CLAIMS = 10_000;

/** `hive claim`. Resolves to the time when the claim expires. */
export async function claimPaths(
  { claims, guard, privacy, actors, baselines }: SyncServices,
  request: { actor: string; paths: readonly Path[]; intent: string; ttlMs: number; wait: boolean },
  signal?: AbortSignal,
): Promise<number> {
  const { actor, paths } = request;
  if (actor === UNKNOWN_ACTOR.name) throw new UserError(`Nothing was claimed. ${UNKNOWN_CALLER_MESSAGE}`);
  if (new Set([...claims.list().map(({ path }) => path), ...paths]).size > MAX_CLAIMS)
    throw new UserError(
      `That would be over ${MAX_CLAIMS} claims on this branch. Release some, and claim directories.`,
    );
  const local = await guard.filterLocalPaths(paths);
  if (local.length > 0)
    throw new UserError(
      `Hive does not lock ${formatPathList(local)}, which is ignored, or is in a submodule or a nested repo, so a claim would protect nothing. ` +
        'Leave it out. To take turns at it, use `hive lease`, or mount that repo itself.',
    );
  const intent = await privacy.clearText(request.intent, 'intent');
  actors.markActive(actor);
  const expiresAt = await claims.acquire(
    { ...request, paths: privacy.clearNamedPaths(paths), intent },
    signal,
  );
  baselines.adopt(actor, paths, { includeInterrupted: false });
  return expiresAt;
}

/** `hive release`: commits the work under the locks, then ends them and the claims. Returns the released paths. */
export async function releasePaths(
  services: SyncServices,
  actor: string,
  paths: readonly Path[],
  force: boolean,
): Promise<Path[]> {
  const { locks, windows, claims, guard, host, names } = services;
  const isNamed = (path: Path): boolean => paths.length === 0 || paths.some((named) => isWithin(path, named));
  const isForced = force && paths.length > 0;
  await flushPendingSaves(services);
  const own = locks.listOwn().filter((lock) => isNamed(lock.path) && (isForced || lock.actor === actor));
  const remote = isForced ? [...host.locks.keys()].filter(isNamed) : [];
  await Promise.all(
    [...new Set([actor, ...own.map((lock) => lock.actor)])].map((holder) => windows.finish(holder)),
  );
  if (isForced)
    await guard.releaseLocks(
      own.map(({ path }) => path),
      null,
    );
  const ended = await claims.release(actor, paths.length > 0 ? paths : null, isForced);
  const released = [...new Set([...own.map(({ path }) => path), ...remote, ...ended])];
  const holder =
    released.length === 0 ? paths.map((path) => locks.findHolder(path)).find(Boolean) : undefined;
  if (holder && names.format(holder) !== actor)
    throw new UserError(
      `${names.format(holder)} holds that, not ${actor}. Add --force to release it anyway.`,
    );
  return released;
}
