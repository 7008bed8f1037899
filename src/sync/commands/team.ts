import { UserError } from '../../core/errors.ts';
import type { Path } from '../../core/path.ts';
import type { CommitId } from '../../git/repo.ts';
import type { HostMessage } from '../../protocol/messages.ts';
import type { SyncServices } from '../engine/services.ts';
import type { Connect, HostMessageOf } from '../host-connection/connection-types.ts';
import { formatPathList } from '../model/format.ts';
import type { Probe } from '../privacy/egress.ts';
import { getMetadata } from '../state/sync-tables.ts';

const CONNECT_TIMEOUT_MS = 15_000;

/** Throws unless the history of HEAD may go to a team. `hive host` calls it before anything listens. */
export async function requireClearedHistory({ mainQueue, commitScanner }: SyncServices): Promise<void> {
  const result = await mainQueue.run(() => commitScanner.clearHead());
  if (result === null || typeof result === 'string') return;

  throw new UserError(
    `An invite gives access to the branch's whole history. ${result.message} Then run \`hive host\` again.`,
  );
}

/** Switches to another host. It is inspected on a separate connection first, so a refusal changes nothing. */
export async function joinHost(services: SyncServices, connect: Connect, address: string): Promise<void> {
  const { egress, mainQueue, reporter, tables, notifier, host } = services;
  const received: HostMessage[] = [];
  const probe = egress.openProbe(
    connect,
    { ...reporter.buildJoinRequest(), isNewToBranch: false },
    (message) => received.push(message),
  );
  const findMessage = <Type extends HostMessage['type']>(type: Type): HostMessageOf<Type> | undefined =>
    received.findLast((message): message is HostMessageOf<Type> => message.type === type);
  let isNewHost: boolean;
  try {
    await notifier.waitUntil(() => !!(findMessage('snapshot') ?? probe.refusal), {
      timeoutMs: CONNECT_TIMEOUT_MS,
    });
    const snapshot = findMessage('snapshot');
    if (!snapshot)
      throw new UserError(
        probe.refusal ??
          `No host answers at ${address}. Check that it is running \`hive host\` and can be reached from here.`,
      );
    isNewHost = snapshot.epoch !== getMetadata(tables).epoch;
    if (isNewHost && snapshot.head !== null)
      await fetchHistory(services, probe, snapshot.head, () => findMessage('packs')?.packs);
    const overwritten = isNewHost ? await findOverwrittenFiles(services, snapshot) : [];
    if (overwritten.length > 0)
      throw new UserError(
        `Joining would overwrite changes made before the mount, in ${formatPathList(overwritten)}. Commit, stash or remove them, then join again.`,
      );
  } catch (error) {
    probe.send({ type: 'leave' });
    await probe.waitForRoundTrip();
    throw error;
  } finally {
    probe.stop();
  }
  await mainQueue.run(async () => {
    if (isNewHost) egress.send({ type: 'leave' });
    egress.connect(connect);
  });
  await notifier.waitUntil(() => host.connection.isOnline, { timeoutMs: CONNECT_TIMEOUT_MS });
}

async function fetchHistory(
  { repo, packs, notifier }: SyncServices,
  probe: Probe,
  head: CommitId,
  getPacks: () => Uint8Array[] | undefined,
): Promise<void> {
  if (await repo.hasCommit(head)) return;
  probe.send({ type: 'fetch', want: head, haves: await packs.listHaves() });
  await notifier.waitUntil(() => getPacks() !== undefined || !probe.isOnline);
  for (const pack of getPacks() ?? []) await repo.unpack(pack);
  if (!(await repo.hasCommit(head)))
    throw new UserError(
      "No connected machine has the hive's history. Run `git pull`, or join when one is online.",
    );
}

async function findOverwrittenFiles(
  { repo, repoState, paths, contents, files }: SyncServices,
  { head, overlay }: HostMessageOf<'snapshot'>,
): Promise<Path[]> {
  const heldBack = paths.list('local', 'baseline', 'withheld');
  if (heldBack.length === 0) return [];
  const entries = new Map(overlay.map((entry) => [entry.path, entry]));
  const base = head && repoState.head && (await repo.findMergeBase(repoState.head, head));
  const incoming = new Set([...entries.keys(), ...(head ? await repo.diff(base, head) : [])]);
  const affected = heldBack.filter((path) => incoming.has(path));
  const theirs = await contents.loadCommitted(head, affected);
  const ours = await Promise.all(affected.map((path) => files.read(path)));
  return affected.filter(
    (path, index) => ours[index]!.version !== (entries.get(path) ?? theirs[index]!).version,
  );
}
