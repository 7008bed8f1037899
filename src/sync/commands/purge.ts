import { UserError } from '../../core/errors.ts';
import type { Path } from '../../core/path.ts';
import type { CommitId } from '../../git/repo.ts';
import type { SyncServices } from '../engine/services.ts';
import type { EventDraft } from '../ledger/ledger.ts';
import { waitForPublish } from './wait.ts';

const PUBLISH_TIMEOUT_MS = 5000;

/** `hive purge PATH`. Returns the number of erased versions. */
export async function purgePath(
  services: SyncServices,
  path: Path,
  commits: readonly CommitId[],
): Promise<number> {
  const { privacy, host, tables } = services;
  await waitForPublish(services, PUBLISH_TIMEOUT_MS);
  const wasShared = (await wasSaved(services, path)) || (await isAnyCommitShared(services, commits));
  const [cleared] = wasShared ? privacy.clearNamedPaths([path]) : [];
  const isUncommitted = host.overlay.has(path);
  const count = await purgeEverywhere(services, {
    text: 'purged the stored versions of a file',
    paths: [path],
    isLocalOnly: !wasShared,
  });
  if (cleared !== undefined && isUncommitted) tables.deferredPurges.set(cleared, true);
  return count;
}

/** `hive purge --event ID`: erases a note, an intent or a commit's subject from the ledger. Returns the number of changed events. */
export async function purgeEventText(services: SyncServices, id: string): Promise<number> {
  await services.ledger.findEvent(id);
  return purgeEverywhere(services, { text: `purged the text of entry ${id}`, purgesEvent: id });
}

/** Purges here and, through the ledger, on every machine, also one that is offline now. */
async function purgeEverywhere(
  { host, ledger, settings, purger, tables, notifier }: SyncServices,
  draft: Omit<EventDraft, 'kind' | 'actor'>,
): Promise<number> {
  if (!host.connection.isOnline)
    throw new UserError('The host is away, and it keeps versions too. Purge once it is back.');
  const event = ledger.append({ ...draft, kind: 'purge', actor: settings.user });
  const count = await purger.purge(event);
  await ledger.send();
  await notifier.waitUntil(() => !tables.unsentEvents.has(event.id) || host.connection.isOffline);
  if (tables.unsentEvents.has(event.id))
    throw new UserError('The host has gone away. Its versions, and those of others, go once it is back.');
  return count;
}

/** A held-back commit, a stash or a reflog entry has told no other machine a file's name. */
async function isAnyCommitShared(
  { repo, tables }: SyncServices,
  commits: readonly CommitId[],
): Promise<boolean> {
  for (const commit of commits.toReversed())
    for (const head of new Set(tables.clearedHeads.values()))
      if ((await repo.hasCommit(head)) && (await repo.isAncestor(commit, head))) return true;
  return false;
}

async function wasSaved({ ledger }: SyncServices, path: Path): Promise<boolean> {
  for await (const { kind, changes } of ledger.log.readNewestFirst())
    if (kind === 'save' && changes?.some((change) => change.path === path)) return true;
  return false;
}
