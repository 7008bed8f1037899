import { existsSync } from 'node:fs';
import { copyFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Path } from '../core/path.ts';
import { FileKeyedCache } from './file-keyed-cache.ts';
import { GitError } from './git-error.ts';
import {
  type IndexEntry,
  hasSkipFlag,
  LIST_ENTRIES,
  parseIndexEntries,
  buildPathspec,
} from './index-entries.ts';
import type { GitRunner } from './run-git.ts';

/** Prints the `ls-files -v` status tags other than `H`, the tag of a normal entry. */
const LIST_STATUS_TAGS = {
  name: 'ls-files',
  script: `{ git ls-files -v --sparse || echo '!'; } | grep -v '^H' | cut -c1 | uniq`,
};
const UNMERGED_TAG = /m/i;
// Otherwise Git hides the skip-worktree flag while the file is on disk, so the result could not be cached.
const STORED_FLAGS_CONFIG = ['sparse.expectFilesOutsideOfPatterns=true', 'core.quotePath=true'];

/** The user's index. Reading it is linear in the repo's size, so flags and unmerged state are cached. */
export class RealIndex {
  readonly file: string;
  readonly #git: GitRunner;
  readonly #tagCache: FileKeyedCache<string>;
  readonly #flagCache: FileKeyedCache<Map<Path, IndexEntry | undefined>>;

  constructor(git: GitRunner, gitDir: string) {
    this.#git = git;
    this.file = join(gitDir, 'index');
    this.#tagCache = new FileKeyedCache(this.file);
    this.#flagCache = new FileKeyedCache(this.file);
  }

  async hasUnmerged(): Promise<boolean> {
    return UNMERGED_TAG.test(await this.#getStatusTags());
  }

  /** Returns the entries among `paths` that are flagged skip-worktree or assume-unchanged. */
  async findFlaggedEntries(paths: readonly Path[]): Promise<Map<Path, IndexEntry>> {
    if (paths.length === 0 || (await this.#getStatusTags()) === '') return new Map();
    const cached =
      (await this.#flagCache.getOrCompute('flags', async () => new Map())) ?? new Map<Path, IndexEntry>();
    const uncachedPaths = paths.filter((path) => !cached.has(path));
    if (uncachedPaths.length > 0) {
      const listing = await this.#git.run([...LIST_ENTRIES, ...buildPathspec(uncachedPaths)]);
      const flagged = new Map(
        [...parseIndexEntries(listing)].filter(hasSkipFlag).map((entry) => [entry.path, entry]),
      );
      for (const path of uncachedPaths) cached.set(path, flagged.get(path));
    }
    return new Map(paths.flatMap((path) => cached.get(path) ?? []).map((entry) => [entry.path, entry]));
  }

  /**
   * Writes the index as a tree from a copy in `directory`, because `write-tree` would lock and rewrite the
   * original.
   */
  async writeTree(directory: string): Promise<string | null> {
    const copy = join(directory, 'index');
    if (existsSync(this.file)) await copyFile(this.file, copy);
    const { status, stdout } = await this.#git.tryRun(['write-tree'], { env: { GIT_INDEX_FILE: copy } });
    return status === 0 ? stdout.toString().trim() : null;
  }

  /**
   * Records that Hive replaced the index without adding flags. `before` and `after` are file fingerprints.
   */
  recordReplacement(before: string, after: string): void {
    // The replacement may have resolved the last unmerged entry.
    if (!UNMERGED_TAG.test(this.#tagCache.lastValue ?? '')) this.#tagCache.updateFingerprint(before, after);
  }

  async #getStatusTags(): Promise<string> {
    const listTags = async (): Promise<string> => {
      const { status, stdout, stderr } = await this.#git.tryRun(LIST_STATUS_TAGS, {
        config: STORED_FLAGS_CONFIG,
      });
      if (status !== 0 || stdout.includes('!')) throw new GitError(LIST_STATUS_TAGS.name, stderr);
      return stdout.toString();
    };
    return (await this.#tagCache.getOrCompute('tags', listTags)) ?? '';
  }
}
