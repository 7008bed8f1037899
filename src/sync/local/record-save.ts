import type { Path } from '../../core/path.ts';
import type { Snapshot } from '../../core/snapshot.ts';
import type { Version } from '../../core/version.ts';
import type { SyncContext } from '../context/sync-context.ts';
import type { Privacy } from '../privacy/privacy.ts';

export interface Save {
  readonly path: Path;
  readonly actor: string;
  /** Null stands for the version in HEAD. */
  readonly before: Version | null;
  readonly after: Snapshot;
  readonly from?: Path | undefined;
  /** The caller writes the ledger event. */
  readonly isLogged?: boolean;
}

/** Takes in a save whose content is known. The content stays in memory until it has passed the scan. */
export function recordSave(context: SyncContext & { readonly privacy: Privacy }, save: Save): void {
  const { paths, contents, privacy, clock } = context;
  const { path, actor, before, after, from, isLogged = false } = save;
  const { local } = paths.get(path);
  privacy.restrictDerived(path, after.version, local ? local.base : before, from);
  contents.hold(after);
  paths.dispatch(path, { type: 'saved', actor, version: after.version, before, isLogged, at: clock.now() });
}
