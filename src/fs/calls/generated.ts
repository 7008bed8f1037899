import { joinPath, type Path } from '../../core/path.ts';
import type { Filesystem } from '../filesystem.ts';
import { type GeneratedFile, WAIT } from '../gate.ts';
import { ERRNO, getErrnoError } from '../kernel/errno.ts';
import { O_ACCMODE, S_IFDIR, S_IFREG } from '../kernel/libc.ts';
import { Op, OpenFlag } from '../kernel/protocol.ts';
import { NO_ENTRY, Reply } from '../kernel/reply.ts';
import { DEFERRED, type HandlerResult } from '../kernel/session.ts';
import { Stat } from '../kernel/stat.ts';
import { getCaller, throwIfDenied } from './authorize.ts';

/** Node ids at or above this value belong to the generated directory. */
export const FIRST_GENERATED_ID = 2 ** 52;
const X_OK = 1;

interface GeneratedNode {
  readonly id: number;
  readonly path: Path;
  readonly mode: number;
  lookupCount: number;
}

/** Serves the virtual `.hive` directory. As in /proc, its files report size 0 and use direct I/O. */
export class GeneratedDirectory {
  private readonly nodesById = new Map<number, GeneratedNode>();
  private readonly nodesByPath = new Map<Path, GeneratedNode>();
  private readonly files = new Map<number, GeneratedFile>();
  private nextId = FIRST_GENERATED_ID;
  private lastHandle = 0;

  constructor(private readonly filesystem: Filesystem) {}

  lookup(path: Path): void {
    const type = path === '' ? 'directory' : this.filesystem.gate.generated.getEntryType(path);
    if (!type) throw getErrnoError(ERRNO.ENOENT);
    const mode = type === 'directory' ? S_IFDIR | 0o755 : S_IFREG | 0o644;
    let node = this.nodesByPath.get(path);
    if (node?.mode !== mode) {
      node = { id: this.nextId++, path, mode, lookupCount: 0 };
      this.nodesById.set(node.id, node);
      this.nodesByPath.set(path, node);
    }
    node.lookupCount++;
    this.filesystem.reply.sendEntry({ ...NO_ENTRY, id: node.id, stat: Stat.createSynthetic(node.id, mode) });
  }

  forget(id: number, lookupCount: number): void {
    const node = this.nodesById.get(id);
    if (!node || (node.lookupCount -= lookupCount) > 0) return;
    this.nodesById.delete(id);
    if (this.nodesByPath.get(node.path) === node) this.nodesByPath.delete(node.path);
  }

  serve(): HandlerResult {
    const { request, reply } = this.filesystem;
    const node = this.nodesById.get(request.nodeId)!;
    switch (request.opcode) {
      case Op.LOOKUP:
        return this.lookup(joinPath(node.path, request.readString(0)));
      case Op.GETATTR:
      case Op.SETATTR:
        return reply.sendAttributes(Stat.createSynthetic(node.id, node.mode), 0);
      case Op.ACCESS:
        return reply.sendError(request.readUint32(0) & X_OK & ~node.mode ? ERRNO.EACCES : 0);
      case Op.READDIRPLUS:
        return this.list(node);
      case Op.OPEN:
        return this.open(node);
      case Op.READ:
        return this.read();
      case Op.WRITE:
        this.getOpenFile().write(request.payload.subarray(0, request.readUint32(16)));
        return reply.sendStruct([request.readUint32(16), 0]);
      case Op.RELEASE:
        return this.release();
      case Op.FSYNC:
      case Op.FSYNCDIR:
        return reply.send();
      default:
        throw getErrnoError(ERRNO.EPERM);
    }
  }

  private list({ id, path }: GeneratedNode): void {
    const { request, reply, gate } = this.filesystem;
    const names = ['.', '..', ...gate.generated.list(path)];
    let length = 0;
    for (let index = request.readUint32(8); index < names.length; index++) {
      const name = names[index]!;
      if (length + Reply.getDirentSize(name) > request.readUint32(16)) break;
      const isFile = index >= 2 && gate.generated.getEntryType(joinPath(path, name)) === 'file';
      const dirent = {
        name,
        inode: BigInt(id),
        nextOffset: BigInt(index + 1),
        format: isFile ? S_IFREG : S_IFDIR,
      };
      reply.encodeDirent(length, dirent, NO_ENTRY);
      length += Reply.getDirentSize(name);
    }
    if (length === 0) reply.invalidateListing(id);
    reply.send(length);
  }

  private open({ path }: GeneratedNode): HandlerResult {
    const { request, reply, gate } = this.filesystem;
    const file = throwIfDenied(
      gate.generated.open(getCaller(request), path, (request.readUint32(0) & O_ACCMODE) !== 0),
    );
    if (file === DEFERRED) return DEFERRED;
    this.files.set(++this.lastHandle, file);
    reply.sendOpen(this.lastHandle, OpenFlag.DIRECT_IO | OpenFlag.NOFLUSH);
  }

  private read(): HandlerResult {
    const { request, reply } = this.filesystem;
    const size = request.readUint32(16);
    const bytes = this.getOpenFile().read(request.readUint64(8), size);
    if (bytes === WAIT) return DEFERRED;
    reply.body.set(bytes.subarray(0, size));
    reply.send(Math.min(bytes.length, size));
  }

  private release(): void {
    const file = this.getOpenFile();
    this.files.delete(this.filesystem.request.readUint32(0));
    this.filesystem.reply.send();
    file.close();
  }

  private getOpenFile(): GeneratedFile {
    return this.files.get(this.filesystem.request.readUint32(0))!;
  }
}
