import { join } from 'node:path';
import { LRUCache } from 'lru-cache';
import { splitIntoBatches } from '../core/batches.ts';
import { type Path, pathToText } from '../core/path.ts';
import { readAttributeRules } from './attribute-files.ts';
import type { ConfigSnapshot } from './config-cache.ts';
import type { Filter } from './repo.ts';
import { joinNulTerminated } from './run-git.ts';
import type { Worktree } from './worktree.ts';

/** Git LFS and similar filters store content externally and redact nothing. */
const STORAGE_FILTERS = ['lfs', 'annex', 'fat', 'media', 'bigstore'];
const FILTER_NAME_PATTERN = /(?<=filter=)\S+/g;
const NO_FILTER_VALUES = ['unspecified', 'unset', 'set', ''];
const MAX_CACHED_PATHS = 256;

interface FilterSettings {
  readonly configured: ReadonlySet<string>;
  /** Filters that are known to preserve all content. */
  readonly nonRedacting: ReadonlySet<string>;
  readonly attributeFiles: readonly string[];
}

/** Determines which files pass through a clean filter when they are committed. */
export class Filters {
  readonly #worktree: Worktree;
  readonly #settings = new WeakMap<ConfigSnapshot, FilterSettings>();
  readonly #attributeCache = new LRUCache<Path, { rules: string; names: Map<Path, string> }>({
    max: MAX_CACHED_PATHS,
  });

  constructor(worktree: Worktree) {
    this.#worktree = worktree;
  }

  /** Returns the paths whose filter is not configured. Git silently stores those files unfiltered. */
  async findMissingFilterPaths(paths: readonly Path[]): Promise<Path[]> {
    const [{ configured }, names] = await Promise.all([this.#getSettings(), this.#getFilterNames(paths)]);
    return [...names].flatMap(([path, name]) => (configured.has(name) ? [] : [path]));
  }

  /**
   * Called on every save, so it spawns Git only if a redacting filter is referenced or configured, and caches
   * single-path results.
   */
  async getRedactingFilters(paths: readonly Path[]): Promise<Map<Path, Filter>> {
    const { configured, nonRedacting, attributeFiles } = await this.#getSettings();
    const rules = readAttributeRules(this.#worktree, attributeFiles, paths);
    // Configured filters count too: Git also reads attributes from the index and the system file.
    if ([...(rules.match(FILTER_NAME_PATTERN) ?? []), ...configured].every((name) => nonRedacting.has(name)))
      return new Map();
    const singlePath = paths.length === 1 ? paths[0] : undefined;
    const cached = singlePath === undefined ? undefined : this.#attributeCache.get(singlePath);
    const names = cached?.rules === rules ? cached.names : await this.#getFilterNames(paths);
    if (singlePath !== undefined) this.#attributeCache.set(singlePath, { rules, names });
    const redacting = [...names].filter(([, name]) => !nonRedacting.has(name));
    return new Map(redacting.map(([path, name]) => [path, { name, isConfigured: configured.has(name) }]));
  }

  async listRedactedFiles(): Promise<Path[]> {
    const { configured, nonRedacting } = await this.#getSettings();
    // An `attr:` pathspec accepts no other characters.
    const names = [...configured].filter((name) => !nonRedacting.has(name) && /^[\w-]+$/.test(name));
    if (names.length === 0) return [];
    return this.#worktree.git.readRecords(
      ['ls-files', '-z', ...names.map((name) => `:(attr:filter=${name})`)],
      {
        env: { GIT_LITERAL_PATHSPECS: '0' },
      },
    );
  }

  async #getSettings(): Promise<FilterSettings> {
    const snapshot = await this.#worktree.configCache.read();
    if (!this.#settings.has(snapshot)) this.#settings.set(snapshot, this.#parseSettings(snapshot));
    return this.#settings.get(snapshot)!;
  }

  #parseSettings({ config, attributesFile }: ConfigSnapshot): FilterSettings {
    const attributeFiles = [join(this.#worktree.commonDir, 'info', 'attributes'), attributesFile];
    const commands = Object.entries(config.getByPrefix('filter.')).filter(([, command]) => command);
    const matchFilterNames = (pattern: RegExp): string[] =>
      commands.flatMap(([key]) => pattern.exec(key)?.[1] ?? []);
    const configured = new Set(matchFilterNames(/^(.+)\.(?:clean|process)$/));
    const isIdentityFilter = (name: string): boolean =>
      !config.getString(`filter.${name}.process`) &&
      (config.getString(`filter.${name}.clean`) || 'cat') === 'cat';
    const nonRedacting = new Set([
      ...STORAGE_FILTERS,
      ...matchFilterNames(/^(.+)\.(?:clean|smudge)$/).filter(isIdentityFilter),
    ]);
    return { configured, nonRedacting, attributeFiles };
  }

  async #getFilterNames(paths: readonly Path[]): Promise<Map<Path, string>> {
    const fields = await this.#worktree.git.readRecords(['check-attr', '-z', '--stdin', 'filter'], {
      input: joinNulTerminated(paths),
    });
    const filtered = [...splitIntoBatches(fields, 3)].filter(
      ([, , name]) => !NO_FILTER_VALUES.includes(name!),
    );
    return new Map(filtered.map(([path, , name]) => [path!, pathToText(name!)]));
  }
}
