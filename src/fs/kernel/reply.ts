import { libc } from './libc.ts';
import { MAX_TRANSFER_BYTES, UINT32_RANGE } from './protocol.ts';
import type { Request } from './request.ts';
import type { Stat } from './stat.ts';

const HEADER_BYTES = 16;
const BODY_INDEX = HEADER_BYTES / 4;
const ENTRY_BYTES = 128;
const ATTRIBUTES_BYTES = 104;
const OPEN_BYTES = 16;
const DIRENT_BYTES = 24;
const NOTIFY_INVAL_INODE = 2;

/** The fields of `fuse_entry_out`. Id 0 with a nonzero `entryTimeoutMs` caches a negative dentry. */
export interface Entry {
  readonly id: number;
  readonly entryTimeoutMs: number;
  readonly attributeTimeoutMs: number;
  readonly stat: Stat | undefined;
}

/** A directory entry. `nextOffset` is the directory offset of the following entry. */
export interface Dirent {
  readonly name: string;
  readonly inode: bigint;
  readonly nextOffset: bigint;
  readonly format: number;
}

export const NO_ENTRY: Entry = { id: 0, entryTimeoutMs: 0, attributeTimeoutMs: 0, stat: undefined };

/** Encodes replies to the current request in one reused buffer. */
export class Reply {
  private readonly bytes = Buffer.alloc(HEADER_BYTES + MAX_TRANSFER_BYTES);
  private readonly words = new Uint32Array(this.bytes.buffer);
  private readonly notification = new Int32Array([40, NOTIFY_INVAL_INODE, 0, 0, 0, 0, 0, 0, 0, 0]);
  /** Fill this, then call `send`. */
  readonly body = this.bytes.subarray(HEADER_BYTES);

  constructor(
    private readonly deviceFd: number,
    private readonly request: Request,
  ) {}

  send(bodyBytes = 0, errno = 0): void {
    const { words } = this;
    words[0] = HEADER_BYTES + bodyBytes;
    words[1] = -errno;
    words[2] = this.request.words[2]!;
    words[3] = this.request.words[3]!;
    // This fails only after an unmount, which the next read reports.
    libc.write(this.deviceFd, this.bytes, HEADER_BYTES + bodyBytes);
  }

  sendError(errno: number): void {
    this.send(0, errno);
  }

  sendStruct(words: readonly number[]): void {
    this.words.set(words, BODY_INDEX);
    this.send(words.length * 4);
  }

  sendEntry(sendEntry: Entry): void {
    this.encodeEntry(BODY_INDEX, sendEntry);
    this.send(ENTRY_BYTES);
  }

  sendAttributes(stat: Stat, timeoutMs: number): void {
    this.encodeTimeout(BODY_INDEX, BODY_INDEX + 2, timeoutMs);
    stat.encode(this.words, BODY_INDEX + 4);
    this.send(ATTRIBUTES_BYTES);
  }

  sendOpen(handle: number, flags: number): void {
    this.encodeOpen(BODY_INDEX, handle, flags);
    this.send(OPEN_BYTES);
  }

  sendCreate(entry: Entry, handle: number, flags: number): void {
    this.encodeEntry(BODY_INDEX, entry);
    this.encodeOpen(BODY_INDEX + ENTRY_BYTES / 4, handle, flags);
    this.send(ENTRY_BYTES + OPEN_BYTES);
  }

  static getDirentSize(name: string): number {
    return (ENTRY_BYTES + DIRENT_BYTES + name.length + 7) & ~7;
  }

  /** Encodes a READDIRPLUS record at byte `offset` of `body`. */
  encodeDirent(offset: number, dirent: Dirent, entry: Entry): void {
    const { body } = this;
    const direntOffset = offset + ENTRY_BYTES;
    this.encodeEntry(BODY_INDEX + offset / 4, entry);
    body.writeBigUInt64LE(dirent.inode, direntOffset);
    body.writeBigInt64LE(dirent.nextOffset, direntOffset + 8);
    body.writeUInt32LE(dirent.name.length, direntOffset + 16);
    body.writeUInt32LE((entry.stat?.format ?? dirent.format) >> 12, direntOffset + 20);
    body.write(dirent.name, direntOffset + DIRENT_BYTES, 'latin1');
  }

  /** Never blocks, unlike invalidating a dentry or file data: both wait for pending requests. */
  invalidateAttributes(nodeId: number): void {
    this.invalidate(nodeId, -1);
  }

  /** Also invalidates the directory's attributes. */
  invalidateListing(directoryId: number): void {
    this.invalidate(directoryId, 0);
  }

  private invalidate(nodeId: number, offset: -1 | 0): void {
    const { notification } = this;
    notification[4] = nodeId;
    notification[5] = nodeId / UINT32_RANGE;
    notification[6] = notification[7] = offset;
    libc.write(this.deviceFd, notification, notification.byteLength);
  }

  private encodeEntry(index: number, entry: Entry): void {
    const { words } = this;
    words[index] = entry.id;
    words[index + 1] = entry.id / UINT32_RANGE;
    words[index + 2] = words[index + 3] = 0;
    this.encodeTimeout(index + 4, index + 8, entry.entryTimeoutMs);
    this.encodeTimeout(index + 6, index + 9, entry.attributeTimeoutMs);
    if (entry.stat) entry.stat.encode(words, index + 10);
    else words.fill(0, index + 10, index + ENTRY_BYTES / 4);
  }

  private encodeTimeout(secondsIndex: number, nanosecondsIndex: number, timeoutMs: number): void {
    this.words[secondsIndex] = timeoutMs / 1000;
    this.words[secondsIndex + 1] = 0;
    this.words[nanosecondsIndex] = (timeoutMs % 1000) * 1e6;
  }

  private encodeOpen(index: number, handle: number, flags: number): void {
    this.words[index] = handle;
    this.words[index + 2] = flags;
    this.words[index + 1] = this.words[index + 3] = 0;
  }
}
