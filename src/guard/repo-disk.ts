import fs from 'node:fs';
import { getErrorCode } from '../core/errors.ts';
import { MAX_CAPTURE_BYTES } from '../core/limits.ts';
import { joinPath, getBaseName, toDiskPath, getParentPath, type Path, pathFromText } from '../core/path.ts';
import { getFileMode, ABSENT_SNAPSHOT, type Snapshot, createSnapshot } from '../core/snapshot.ts';
import { type Content, type FileMode } from '../core/version.ts';
import { ERRNO, getLastErrno } from '../fs/kernel/errno.ts';
import {
  DIRECTORY_FD_FLAGS,
  AT_FDCWD,
  toCString,
  libc,
  O_CLOEXEC,
  O_NOFOLLOW,
  O_NONBLOCK,
  O_PATH,
  openWithoutSymlinks,
  PATH_MAX,
  S_IFDIR,
  S_IFLNK,
  S_IFMT,
  S_IFREG,
} from '../fs/kernel/libc.ts';
import { Stat } from '../fs/kernel/stat.ts';
import type { Disk } from './context.ts';
import type { FileWrite } from './events.ts';

const ABSENT_ERRNOS: readonly number[] = [ERRNO.ENOENT, ERRNO.ENOTDIR, ERRNO.ELOOP];
const linkTarget = Buffer.alloc(PATH_MAX);

/** Never follows a symlink, which could lead outside the repo, or into the mount and deadlock. */
export class RepoDisk implements Disk {
  private readonly rootFd: number;
  private readonly stat = new Stat();

  constructor(
    private readonly root: Path,
    private readonly stagingDirectory: string,
    private readonly umask: number,
  ) {
    this.rootFd = fs.openSync(toDiskPath(root, ''), O_PATH);
  }

  capture(path: Path): Snapshot | undefined {
    return this.withStat(path, (directoryFd, name) => this.readEntry(directoryFd, name), ABSENT_SNAPSHOT);
  }

  listFilesWithin(path: Path, shouldSkipDirectory: (directory: Path) => boolean): Path[] {
    const files: Path[] = [];
    const visit = (directory: Path): void => {
      if (shouldSkipDirectory(directory)) return;
      for (const child of fs.readdirSync(toDiskPath(this.root, directory), {
        withFileTypes: true,
        encoding: 'latin1',
      })) {
        if (child.isDirectory()) visit(joinPath(directory, child.name));
        else if (child.isFile() || child.isSymbolicLink()) files.push(joinPath(directory, child.name));
      }
    };
    const format = this.getMode(path) & S_IFMT;
    if (format === S_IFDIR) visit(path);
    else if (format === S_IFREG || format === S_IFLNK) files.push(path);
    return files;
  }

  put(path: Path, content: FileWrite['content'], permissionsFrom = path): boolean {
    const existing = this.getMode(path);
    const isDirectory = (existing & S_IFMT) === S_IFDIR;
    if (content === null) {
      if (existing && !isDirectory) this.removeFile(path);
      return true;
    }
    if (!existing && !this.makeDirectory(getParentPath(path))) return false;
    if (isDirectory) {
      if (this.listFilesWithin(path, () => false).length > 0) return false;
      fs.rmSync(toDiskPath(this.root, path), { recursive: true });
    }
    const { staged } = 'staged' in content ? content : this.stage(content);
    try {
      const templateMode = permissionsFrom === path ? existing : this.getMode(permissionsFrom);
      if (content.mode !== '120000')
        fs.chmodSync(staged, this.computePermissions(content.mode, templateMode));
      this.renameStaged(staged, path);
    } catch (error) {
      fs.rmSync(staged, { force: true });
      throw error;
    }
    return true;
  }

  stage({ mode, bytes }: Content): { mode: FileMode; staged: string } {
    const staged = `${this.stagingDirectory}/pending-write`;
    // A symlink left at `staged` by a crash would redirect the write.
    libc.unlinkat(AT_FDCWD, toCString(pathFromText(staged)), 0);
    if (mode === '120000') fs.symlinkSync(Buffer.from(bytes), staged);
    else fs.writeFileSync(staged, bytes, { flag: 'wx' });
    return { mode, staged };
  }

  /**
   * Loads the metadata of `path` into `this.stat` and runs `callback`. Returns undefined if `path` is
   * inaccessible.
   */
  private withStat<Result>(
    path: Path,
    callback: (directoryFd: number, name: Buffer) => Result,
    ifAbsent: Result,
  ): Result | undefined {
    const getFailureResult = (): Result | undefined =>
      ABSENT_ERRNOS.includes(getLastErrno()) ? ifAbsent : undefined;
    const directoryFd = openWithoutSymlinks(this.rootFd, getParentPath(path) || '.', DIRECTORY_FD_FLAGS);
    if (directoryFd < 0) return getFailureResult();
    const name = toCString(getBaseName(path));
    const result = this.stat.load(directoryFd, name) < 0 ? getFailureResult() : callback(directoryFd, name);
    libc.close(directoryFd);
    return result;
  }

  private readEntry(directoryFd: number, name: Buffer): Snapshot | undefined {
    if (this.stat.format === S_IFLNK) {
      const length = libc.readlinkat(directoryFd, name, linkTarget, PATH_MAX);
      return length < 0
        ? undefined
        : createSnapshot({ mode: '120000', bytes: Uint8Array.from(linkTarget.subarray(0, length)) });
    }
    if (this.stat.format !== S_IFREG) return ABSENT_SNAPSHOT;
    const fd = libc.openat(directoryFd, name, O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0);
    if (fd < 0) return undefined;
    const snapshot = this.readFile(fd);
    libc.close(fd);
    return snapshot;
  }

  private readFile(fd: number): Snapshot | undefined {
    const { size } = this.stat;
    if (size > MAX_CAPTURE_BYTES) return undefined;
    // Posting a pooled buffer would copy its whole pool to the main thread.
    const bytes = Buffer.allocUnsafeSlow(size);
    return size === 0 || libc.pread(fd, bytes, size, 0) === size
      ? createSnapshot({ mode: getFileMode(this.stat), bytes })
      : undefined;
  }

  /** Returns 0 if `path` does not exist. */
  private getMode(path: Path): number {
    const mode = this.withStat(path, () => this.stat.mode, 0);
    if (mode === undefined) throw new Error('an ancestor directory cannot be read');
    return mode;
  }

  private renameStaged(staged: string, path: Path): void {
    try {
      fs.renameSync(staged, toDiskPath(this.root, path));
    } catch (error) {
      // A linked worktree may be on a different filesystem from its Git directory.
      if (getErrorCode(error) !== 'EXDEV') throw error;
      const sibling = toDiskPath(this.root, joinPath(getParentPath(path), `.hive.tmp.${process.pid}.0`));
      fs.rmSync(sibling, { force: true });
      if (fs.lstatSync(staged).isSymbolicLink()) fs.symlinkSync(fs.readlinkSync(staged, 'buffer'), sibling);
      else fs.copyFileSync(staged, sibling);
      fs.renameSync(sibling, toDiskPath(this.root, path));
      fs.unlinkSync(staged);
    }
  }

  private computePermissions(mode: FileMode, existing: number): number {
    const isFile = (existing & S_IFMT) === S_IFREG;
    if (isFile && getFileMode({ mode: existing }) === mode) return existing & 0o777;
    const basePermissions = isFile ? existing & 0o666 : 0o666 & ~this.umask;
    return mode === '100755' ? basePermissions | ((basePermissions & 0o444) >> 2) : basePermissions;
  }

  /** Returns false if `directory` or one of its ancestors is a file or symlink. */
  private makeDirectory(directory: Path): boolean {
    const existing = directory === '' ? S_IFDIR : this.getMode(directory);
    if (existing) return (existing & S_IFMT) === S_IFDIR;
    if (!this.makeDirectory(getParentPath(directory))) return false;
    fs.mkdirSync(toDiskPath(this.root, directory), 0o777 & ~this.umask);
    return true;
  }

  /** Also removes the ancestors that become empty, as a Git checkout does. */
  private removeFile(path: Path): void {
    fs.unlinkSync(toDiskPath(this.root, path));
    try {
      for (let directory = getParentPath(path); directory !== ''; directory = getParentPath(directory)) {
        fs.rmdirSync(toDiskPath(this.root, directory));
      }
    } catch {
      // `rmdir` fails at the first non-empty ancestor, which ends the loop.
    }
  }
}
