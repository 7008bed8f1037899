import { chmodSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { ProcessId } from '../agents/identity.ts';
import { isAlive, readProcessStat } from '../agents/process.ts';
import { getErrorCode, getErrorMessage, UserError } from '../core/errors.ts';
import type { PathMapping } from '../fs/settings.ts';
import type { OpenRepo } from '../git/open-repo.ts';

/** The repo's state directory, `<git-dir>/hive/`. */
export class StateDirectory {
  readonly path: string;

  constructor(private readonly repository: OpenRepo) {
    this.path = join(repository.gitDir, 'hive');
    try {
      mkdirSync(this.path, { recursive: true });
      chmodSync(this.path, 0o700);
    } catch (error) {
      throw new UserError(
        `Cannot write to ${this.path}: ${getErrorMessage(error)}. Mount a repo that you own.`,
      );
    }
  }

  resolvePath(name: string): string {
    return join(this.path, name);
  }

  readFile(name: string): string | undefined {
    try {
      return readFileSync(this.resolvePath(name), 'utf8');
    } catch (error) {
      if (getErrorCode(error) === 'ENOENT') return undefined;
      throw error;
    }
  }

  writeFile(name: string, text: string | undefined): void {
    if (text === undefined) rmSync(this.resolvePath(name), { force: true });
    else writeFileSync(this.resolvePath(name), text, { mode: 0o600 });
  }

  /**
   * LevelDB's POSIX lock is insufficient: it is released when the daemon closes the lock file after serving a
   * read of it.
   */
  assertNotMounted(): void {
    const [pid, startTime, ...mountPointParts] = this.readFile('daemon')?.split(' ') ?? [];
    if (!startTime || !isAlive({ pid: Number(pid), startTime })) return;
    throw new UserError(
      `${this.repository.root} is already mounted at ${mountPointParts.join(' ')}. Work there, or run \`hive unmount\` on it first.`,
    );
  }

  acquireOwnership(mountPoint: string): void {
    const { pid, startTime }: ProcessId = readProcessStat(process.pid)!;
    this.writeFile('daemon', `${pid} ${startTime} ${mountPoint}`);
    rmSync(this.resolvePath('staging'), { recursive: true, force: true });
    mkdirSync(this.resolvePath('staging'));
  }

  /** Deletes the `daemon` file if it contains this process's PID. */
  releaseOwnership(): void {
    if (this.readFile('daemon')?.startsWith(`${process.pid} `)) this.writeFile('daemon', undefined);
  }

  /** Maps a linked worktree's Git directory into the mount, so that Git commands go through the guard. */
  getPathMappings(): PathMapping[] {
    const { root, gitDir, commonDir } = this.repository;
    if (gitDir === join(root, '.git')) return [];
    const mappings = [{ path: '.git', target: gitDir }];
    if (gitDir === commonDir) return mappings;
    this.writeFile('commondir', `${commonDir}\n`);
    return [...mappings, { path: '.git/commondir', target: this.resolvePath('commondir') }];
  }
}
