import { AT_EMPTY_PATH, AT_SYMLINK_NOFOLLOW, EMPTY_NAME, libc, S_IFMT } from './libc.ts';
import { UINT32_RANGE } from './protocol.ts';

const BASIC_STATS_AND_BIRTH = 0xfff;

// 32-bit word indexes in `struct statx`, whose layout is the same on every architecture.
const BLOCK_SIZE = 1;
const LINKS = 4;
const UID = 5;
const GID = 6;
const MODE = 7;
const INODE = 8;
const SIZE = 10;
const ATIME = 16;
const BIRTH = 20;
const CTIME = 24;
const MTIME = 28;
const RDEV = 32;
const DEVICE = 34;

/** A reusable `struct statx`. */
export class Stat {
  private readonly words = new Uint32Array(64);

  /** Creates attributes for a node that has no backing file. */
  static createSynthetic(inode: number, mode: number): Stat {
    const stat = new Stat();
    const { words } = stat;
    words.set([1, process.getuid!(), process.getgid!(), mode, inode, inode / UINT32_RANGE], LINKS);
    words[ATIME] = words[CTIME] = words[MTIME] = Date.now() / 1000;
    return stat;
  }

  /** Returns -1 on failure, like the C call. A symlink is not followed. */
  load(directoryFd: number, name: Buffer): number {
    return libc.statx(
      directoryFd,
      name,
      AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH,
      BASIC_STATS_AND_BIRTH,
      this.words,
    );
  }

  loadFd(fd: number): number {
    return this.load(fd, EMPTY_NAME);
  }

  get mode(): number {
    return this.words[MODE]! & 0xffff;
  }

  get format(): number {
    return this.words[MODE]! & S_IFMT;
  }

  get size(): number {
    return this.words[SIZE]! + this.words[SIZE + 1]! * UINT32_RANGE;
  }

  get linkCount(): number {
    return this.words[LINKS]!;
  }

  /** Loses precision above 2^53; `generation` covers the low bits. */
  get inode(): number {
    return this.words[INODE]! + this.words[INODE + 1]! * UINT32_RANGE;
  }

  /** Distinguishes files with the same `inode`: those on other devices, and those that reuse the number. */
  get generation(): number {
    return this.hashWords(BIRTH, 3, this.hashWords(DEVICE, 2, this.hashWords(INODE, 1, this.format)));
  }

  /** A non-negative hash of size, ctime and mtime, which changes with the content or the attributes. */
  get fingerprint(): number {
    return this.hashWords(CTIME, 7, this.hashWords(SIZE, 2, 0));
  }

  /** Writes `struct fuse_attr` to `output` at word index `offset`. */
  encode(output: Uint32Array, offset: number): void {
    const { words } = this;
    for (let i = 0; i < 6; i++) output[offset + i] = words[INODE + i]!;
    this.encodeTime(ATIME, output, offset, 0);
    this.encodeTime(MTIME, output, offset, 1);
    this.encodeTime(CTIME, output, offset, 2);
    const minor = words[RDEV + 1]!;
    output[offset + 15] = this.mode;
    output[offset + 16] = words[LINKS]!;
    output[offset + 17] = words[UID]!;
    output[offset + 18] = words[GID]!;
    output[offset + 19] = (minor & 0xff) | (words[RDEV]! << 8) | ((minor & ~0xff) << 12);
    output[offset + 20] = words[BLOCK_SIZE]!;
    output[offset + 21] = 0;
  }

  private encodeTime(sourceIndex: number, output: Uint32Array, offset: number, index: number): void {
    output[offset + 6 + 2 * index] = this.words[sourceIndex]!;
    output[offset + 7 + 2 * index] = this.words[sourceIndex + 1]!;
    output[offset + 12 + index] = this.words[sourceIndex + 2]!;
  }

  /** Returns 30 bits, so that V8 keeps the result unboxed. */
  private hashWords(sourceIndex: number, wordCount: number, seed: number): number {
    let hash = seed;
    for (let i = sourceIndex; i < sourceIndex + wordCount; i++) {
      hash = Math.imul(hash ^ this.words[i]!, 0x9e3779b1);
      hash ^= hash >>> 15;
    }
    return hash >>> 2;
  }
}
