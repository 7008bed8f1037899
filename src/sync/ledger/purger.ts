import pLimit from 'p-limit';
import type { Path } from '../../core/path.ts';
import { ABSENT, type BlobId, parseVersion, type Version } from '../../core/version.ts';
import type { LedgerEvent } from '../../protocol/ledger.ts';
import { partitionBlobsForPurge } from '../../store/purged-blobs.ts';
import type { SyncContext } from '../context/sync-context.ts';
import { isSave, listReferencedVersions, type PathState } from '../model/path-state.ts';
import type { Egress, Probe } from '../privacy/egress.ts';
import type { Privacy } from '../privacy/privacy.ts';
import { collectBlobIds } from '../state/content-store.ts';
import type { Ledger } from './ledger.ts';

interface Dependencies extends SyncContext {
  readonly privacy: Privacy;
  readonly egress: Egress;
  readonly ledger: Ledger;
}

/** Erases a leaked file's versions, or an event's text, from this machine's stores. */
export class Purger {
  /** Opens this mount's own host, which keeps what was saved before the machine joined another. */
  openIdleHost: () => Promise<Probe | undefined> = () => Promise.resolve(undefined);

  private readonly limit = pLimit(1);

  constructor(private readonly context: Dependencies) {}

  /** Restarts the purges that a crash interrupted. */
  resume(): void {
    for (const event of this.context.tables.activePurges.values())
      this.purge(event).catch(this.context.onError);
  }

  /** Returns the number of erased versions or events. */
  purge(event: LedgerEvent): Promise<number> {
    const { tables, tableStore, ledger, egress, privacy } = this.context;
    tables.activePurges.set(event.id, event);
    return this.limit(async () => {
      const count = await (event.purgesEvent
        ? ledger.eraseText(event.purgesEvent)
        : this.eraseVersions(event));
      const idleHost = await this.openIdleHost();
      if (idleHost) {
        if (event.purgesEvent) await egress.sendEvents([event], idleHost);
        else idleHost.send({ type: 'purge', path: privacy.clearNamedPaths(event.paths)[0]! });
        idleHost.send({ type: 'leave' });
        await this.context.notifier.waitUntil(() => !idleHost.isOnline);
        idleHost.stop();
      }
      tables.activePurges.delete(event.id);
      await tableStore.flush();
      return count;
    });
  }

  sendDeferredPurges(): void {
    const { host, tables, egress, privacy } = this.context;
    for (const path of host.isOnBranch ? privacy.clearNamedPaths([...tables.deferredPurges.keys()]) : []) {
      if (tables.purgedBlobs.has(parseVersion(host.overlay.get(path)?.version ?? ABSENT)?.blob ?? ''))
        continue;
      egress.send({ type: 'purge', path });
      tables.deferredPurges.delete(path);
    }
  }

  /** Returns the blobs that open conflicts and uncommitted work need. Of `purgedPath`, only a save that is not sent yet. */
  listBlobsInUse(purgedPath?: Path): Set<BlobId> {
    const { paths, tables } = this.context;
    const getVersions = ([path, state]: [Path, PathState]): (Version | null)[] =>
      listReferencedVersions(path !== purgedPath ? state : isSave(state.local) ? { local: state.local } : {});
    const inConflicts = [...tables.conflicts.values()].flatMap(({ version, base }) => [version, base]);
    return collectBlobIds([...paths.entries().flatMap(getVersions), ...inConflicts]);
  }

  private async eraseVersions({ id, at, paths: [path = ''] }: LedgerEvent): Promise<number> {
    const { ledger, tables, contents, paths } = this.context;
    const { purged, retained } = await partitionBlobsForPurge(ledger.log, path, id);
    for (const [key, conflict] of tables.conflicts) {
      // A machine that joins later receives old purges too.
      if (conflict.path !== path || conflict.at > at) continue;
      for (const blob of collectBlobIds([conflict.version, conflict.base])) purged.add(blob);
      tables.conflicts.delete(key);
    }
    paths.dispatch(path, { type: 'baseline-updated', update: { backup: undefined, replacedBy: undefined } });
    // The file may still hold one of them, which would be stored again when it is replaced or deleted.
    for (const blob of purged) tables.purgedBlobs.set(blob, true);
    await contents.eraseAllExcept(new Set([...retained, ...this.listBlobsInUse(path)]));
    return purged.size;
  }
}
