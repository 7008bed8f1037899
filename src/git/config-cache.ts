import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { Config, getUserConfigDirectory } from './config.ts';
import { FileKeyedCache, FileTextCache } from './file-keyed-cache.ts';
import type { GitRunner } from './run-git.ts';

export interface ConfigSnapshot {
  readonly config: Config;
  /** The absolute path of `core.attributesFile` or its default. */
  readonly attributesFile: string;
  /** The absolute path of `core.excludesFile` or its default. */
  readonly excludesFile: string;
}

/** Caches Git's configuration until the content of a configuration file changes. */
export class ConfigCache {
  readonly #git: GitRunner;
  readonly #headFile: string;
  readonly #snapshots: FileKeyedCache<ConfigSnapshot>;
  readonly #texts = new FileTextCache();
  readonly #files: Set<string>;

  constructor(git: GitRunner, gitDir: string, commonDir: string) {
    this.#git = git;
    this.#headFile = join(gitDir, 'HEAD');
    this.#snapshots = new FileKeyedCache(join(commonDir, 'config'));
    this.#files = new Set([
      process.env.GIT_CONFIG_SYSTEM ?? '/etc/gitconfig',
      process.env.GIT_CONFIG_GLOBAL ?? join(homedir(), '.gitconfig'),
      join(getUserConfigDirectory(), 'config'),
      join(commonDir, 'config'),
      join(gitDir, 'config.worktree'),
    ]);
  }

  async read(): Promise<ConfigSnapshot> {
    const fileCount = this.#files.size;
    const key = [...this.#files].map((file) => this.#texts.read(file)).join('\0');
    const snapshot = await this.#snapshots.getOrCompute(key, () => this.#readSnapshot());
    // A newly discovered file was not part of `key`, so it may have changed since Git read it.
    if (this.#files.size > fileCount) return this.read();
    return snapshot ?? this.#readSnapshot();
  }

  async #readSnapshot(): Promise<ConfigSnapshot> {
    const config = await Config.read(this.#git);
    for (const file of config.files) this.#files.add(file);
    if (Object.keys(config.getByPrefix('includeif.onbranch:')).length > 0) this.#files.add(this.#headFile);
    const resolveFile = async (key: string, defaultName: string): Promise<string> => {
      const file =
        config.getString(key) === undefined
          ? null
          : await this.#git.queryLine(['config', '--type=path', key]);
      return resolve(this.#git.cwd, file ?? join(getUserConfigDirectory(), defaultName));
    };
    const [attributesFile, excludesFile] = await Promise.all([
      resolveFile('core.attributesFile', 'attributes'),
      resolveFile('core.excludesFile', 'ignore'),
    ]);
    return { config, attributesFile, excludesFile };
  }
}
