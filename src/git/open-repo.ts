import type { IgnoreSources } from '../core/ignore-sources.ts';
import type { Path } from '../core/path.ts';
import { Config } from './config.ts';
import { findWorktree, getUserName } from './find-worktree.ts';
import { createGitRepo } from './git-repo.ts';
import { HeadStateReader } from './head-state.ts';
import { listCommitsForPath } from './history.ts';
import { IgnoreSourcesReader } from './ignore-sources.ts';
import { runMaintenance } from './maintenance.ts';
import type { CommitId, Repo } from './repo.ts';
import { parseLeaseCommands, type Settings, parseSettings } from './settings.ts';
import { removeStaleLocks } from './stale-locks.ts';
import { type GitStatus, readStatus } from './status.ts';
import type { RepoLayout } from './worktree.ts';

export type { Settings };

export interface OpenRepo extends RepoLayout {
  readonly repo: Repo;
  /** The Git author name. */
  readonly userName: string;
  readSettings(): Promise<Settings>;
  /** Returns the same object until a source changes. Spawns Git only after a configuration change. */
  readIgnoreSources(): Promise<IgnoreSources>;
  /** Returns the dirty and ignored paths in the worktree. */
  readStatus(): Promise<GitStatus>;
  readAliases(): Promise<Record<string, string>>;
  /** Returns each `hive.lease.NAME.command` value, keyed by `NAME`. */
  readLeaseCommands(): Promise<Record<string, string>>;
  /** Returns the commits in any ref or reflog that change `path`, newest first. */
  listCommitsForPath(path: Path): Promise<CommitId[]>;
  /** Runs `git gc --auto`, as `git commit` would. Safe to run concurrently with other operations. */
  runMaintenance(): Promise<void>;
  /** Removes the Git lock files left by a daemon crash. */
  removeStaleLocks(): Promise<void>;
}

/** Throws a UserError if `directory` is not a supported worktree. Has no side effects. */
export async function openRepo(directory: string): Promise<OpenRepo> {
  const worktree = await findWorktree(directory);
  const { git, root, gitDir, commonDir, objectFormat } = worktree;
  const headReader = new HeadStateReader(worktree);
  const ignoreSourcesReader = new IgnoreSourcesReader(worktree);
  return {
    root,
    gitDir,
    commonDir,
    objectFormat,
    repo: createGitRepo(worktree, headReader),
    userName: await getUserName(worktree),
    readSettings: async () => parseSettings(await Config.read(git)),
    readIgnoreSources: () => ignoreSourcesReader.read(),
    readStatus: () => readStatus(worktree),
    readAliases: async () => (await Config.read(git)).aliases,
    readLeaseCommands: async () => parseLeaseCommands(await Config.read(git)),
    listCommitsForPath: (path) => listCommitsForPath(worktree, path),
    removeStaleLocks: () => removeStaleLocks(worktree),
    runMaintenance: () => runMaintenance(worktree),
  };
}
