import { join } from 'node:path';
import type { IgnoreSources } from '../core/ignore-sources.ts';
import { pathFromText } from '../core/path.ts';
import { FileTextCache } from './file-keyed-cache.ts';
import type { Worktree } from './worktree.ts';

/** Returns the same `IgnoreSources` object until one of its fields or the content of `info/exclude` changes. */
export class IgnoreSourcesReader {
  readonly #worktree: Worktree;
  readonly #excludeFile: string;
  readonly #texts = new FileTextCache();
  #sources: IgnoreSources | undefined;
  #excludeRules = '';

  constructor(worktree: Worktree) {
    this.#worktree = worktree;
    this.#excludeFile = join(worktree.commonDir, 'info', 'exclude');
  }

  async read(): Promise<IgnoreSources> {
    const { config, excludesFile } = await this.#worktree.configCache.read();
    const userRules = this.#texts.read(excludesFile);
    const excludeRules = this.#texts.read(this.#excludeFile);
    const ignoreCase = config.getBoolean('core.ignoreCase');
    if (
      this.#sources?.userRules !== userRules ||
      this.#sources.ignoreCase !== ignoreCase ||
      this.#excludeRules !== excludeRules
    ) {
      this.#sources = { userRules, excludeFile: pathFromText(this.#excludeFile), ignoreCase };
      this.#excludeRules = excludeRules;
    }
    return this.#sources;
  }
}
