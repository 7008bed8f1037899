import { getAncestors } from '../core/ancestors.ts';
import { isFile, SUBMODULE_MODE } from '../core/git-tree.ts';
import type { Path } from '../core/path.ts';
import type { TrackedPaths } from '../core/tracked.ts';
import { listStagedChanges } from './changes.ts';
import { findFilesOnDisk } from './disk.ts';
import { LIST_ENTRIES, parseIndexEntries, buildPathspec } from './index-entries.ts';
import type { CommitId } from './repo.ts';
import { getEmptyTreeId, computeObjectId, type Worktree } from './worktree.ts';

const STATUS_COMMAND = [
  'status',
  '--porcelain=v2',
  '-z',
  '--untracked-files=all',
  '--no-renames',
  '--ignore-submodules=all',
];
/** Matches a changed, unmerged or untracked record. `N...` excludes submodules. */
const DIRTY_RECORD_PATTERN = /^(?:1 .. N\.\.\.(?: [^ ]+){5}|u .. N\.\.\.(?: [^ ]+){7}|\?) (.*[^/])$/s;

export async function listTrackedPaths(worktree: Worktree, head: CommitId | null): Promise<TrackedPaths> {
  const [listing, staged] = await Promise.all([
    worktree.git.run(LIST_ENTRIES),
    listStagedChanges(worktree, head ?? getEmptyTreeId(worktree)),
  ]);
  const [files, submodules] = [new Set<Path>(), new Set<Path>()];
  for (const entry of parseIndexEntries(listing)) {
    (entry.mode === SUBMODULE_MODE ? submodules : files).add(entry.path);
  }
  for (const { path, before } of staged) if (before) (isFile(before) ? files : submodules).add(path);
  const added = staged.filter(({ before, after }) => !before && isFile(after));
  const removed = staged.filter(({ before, after }) => isFile(before) && !after);
  const sources = new Map(removed.map(({ path, before }) => [before!.id, path]));
  sources.delete(computeObjectId(worktree, 'blob', new Uint8Array()));
  const moved = added.flatMap(({ path, after }) => {
    const from = sources.get(after!.id);
    return from === undefined ? [] : [{ from, path }];
  });
  const released = await findFilesOnDisk(
    worktree.root,
    removed.map(({ path }) => path),
  );
  return {
    files: [...files],
    added: added.map(({ path }) => path),
    moved,
    released: [...released],
    submodules: [...submodules],
  };
}

export async function listDirtyPaths({ git }: Worktree, scope: readonly Path[] = ['']): Promise<Path[]> {
  if (scope.length === 0) return [];
  const requested = new Set(scope);
  const records = await git.readRecords([...STATUS_COMMAND, ...buildPathspec(scope)]);
  return parseDirtyPaths(records).filter((path) =>
    ['', path, ...getAncestors(path)].some((part) => requested.has(part)),
  );
}

export interface GitStatus {
  readonly dirty: Path[];
  /**
   * A directory is listed only if an ignore rule matches it, not if it merely contains only ignored files.
   */
  readonly ignored: Path[];
}

export async function readStatus({ git }: Worktree): Promise<GitStatus> {
  const records = await git.readRecords([...STATUS_COMMAND, '--ignored=matching']);
  const ignored = records
    .filter((record) => record.startsWith('! '))
    .map((record) => record.slice(2).replace(/\/$/, ''));
  return { dirty: parseDirtyPaths(records), ignored };
}

function parseDirtyPaths(records: readonly string[]): Path[] {
  return [...new Set(records.flatMap((record) => DIRTY_RECORD_PATTERN.exec(record)?.[1] ?? []))];
}
