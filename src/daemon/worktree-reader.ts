import { constants, type BigIntStats } from 'node:fs';
import { lstat, readFile, readlink } from 'node:fs/promises';
import { getErrorCode } from '../core/errors.ts';
import type { IgnoreSources } from '../core/ignore-sources.ts';
import { type Path, pathFromText, toDiskPath } from '../core/path.ts';
import { ABSENT_SNAPSHOT, createSnapshot, getFileMode } from '../core/snapshot.ts';
import { findFilesOnDisk } from '../git/disk.ts';
import type { OpenRepo } from '../git/open-repo.ts';
import type { WorktreeReader } from '../sync/ports.ts';
import type { GuardClient } from './guard-client.ts';

export function createWorktreeReader(repository: OpenRepo, guardClient: GuardClient): WorktreeReader {
  let loaded: { readonly rules: IgnoreSources; readonly applied: Promise<unknown> } | undefined;
  const root = pathFromText(repository.root);
  const statFile = async (path: Path): Promise<BigIntStats | null> => {
    // If a parent directory has become a symlink, `path` could resolve outside the repo.
    if ((await findFilesOnDisk(repository.root, [path])).size === 0) return null;
    const stats = await lstat(toDiskPath(root, path), { bigint: true }).catch(ignoreMissing);
    return stats?.isFile() || stats?.isSymbolicLink() ? stats : null;
  };
  return {
    async stat(path) {
      const stats = await statFile(path);
      return (
        stats && { size: Number(stats.size), fingerprint: `${stats.mode} ${stats.size} ${stats.mtimeNs}` }
      );
    },
    async read(path) {
      const stats = await statFile(path);
      if (!stats) return ABSENT_SNAPSHOT;
      const isLink = stats.isSymbolicLink();
      const flag = constants.O_RDONLY | constants.O_NOFOLLOW;
      const pendingRead = isLink
        ? readlink(toDiskPath(root, path), 'buffer')
        : readFile(toDiskPath(root, path), { flag });
      const bytes = await pendingRead.catch(ignoreMissing);
      return createSnapshot(
        bytes && { mode: isLink ? '120000' : getFileMode({ mode: Number(stats.mode) }), bytes },
      );
    },
    listIgnored: async () => (await repository.readStatus()).ignored,
    async refreshIgnoreRules() {
      const rules = await repository.readIgnoreSources();
      if (rules !== loaded?.rules) loaded = { rules, applied: guardClient.classifier.reload(rules) };
      await loaded.applied;
    },
  };
}

function ignoreMissing(error: unknown): null {
  if (getErrorCode(error) === 'ENOENT' || getErrorCode(error) === 'ENOTDIR') return null;
  throw error;
}
