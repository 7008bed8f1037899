import type { Filesystem } from '../filesystem.ts';
import { GENERATED_DIRECTORY } from '../gate.ts';
import { ERRNO, getErrnoError } from '../kernel/errno.ts';
import { Op, ROOT_ID } from '../kernel/protocol.ts';
import type { HandlerResult, RequestHandler } from '../kernel/session.ts';
import { replyToNotifier } from '../notifier/synthetic-replies.ts';
import { allocate, read, seek, syncDirectory, syncFile, write } from './content.ts';
import { FIRST_GENERATED_ID, GeneratedDirectory } from './generated.ts';
import { release } from './handles.ts';
import {
  access,
  getAttributes,
  isDeletedDirectory,
  lookup,
  readDirectory,
  readLink,
  statFilesystem,
} from './lookup.ts';
import { link, makeDirectory, makeNode, makeSymlink, remove, rename } from './namespace.ts';
import { create, open } from './open.ts';
import { setAttributes } from './set-attributes.ts';

type OpcodeHandler = (filesystem: Filesystem) => HandlerResult;

/** Dispatches each request to the handler for its opcode. */
export class Router implements RequestHandler {
  private readonly generated: GeneratedDirectory;
  private readonly handlers: Partial<Record<number, OpcodeHandler>> = {
    [Op.LOOKUP]: () => this.lookup(),
    [Op.GETATTR]: getAttributes,
    [Op.SETATTR]: setAttributes,
    [Op.ACCESS]: access,
    [Op.READLINK]: readLink,
    [Op.READDIRPLUS]: readDirectory,
    [Op.STATFS]: statFilesystem,
    [Op.MKNOD]: makeNode,
    [Op.MKDIR]: makeDirectory,
    [Op.SYMLINK]: makeSymlink,
    [Op.LINK]: link,
    [Op.UNLINK]: remove,
    [Op.RMDIR]: remove,
    [Op.RENAME]: rename,
    [Op.RENAME2]: rename,
    [Op.OPEN]: open,
    [Op.CREATE]: create,
    [Op.RELEASE]: release,
    [Op.READ]: read,
    [Op.WRITE]: write,
    [Op.FALLOCATE]: allocate,
    [Op.LSEEK]: seek,
    [Op.FSYNC]: syncFile,
    [Op.FSYNCDIR]: syncDirectory,
    [Op.IOCTL]: (filesystem) => filesystem.reply.sendError(ERRNO.ENOTTY),
  };

  constructor(private readonly filesystem: Filesystem) {
    this.generated = new GeneratedDirectory(filesystem);
  }

  serve(): HandlerResult {
    const { filesystem } = this;
    const { opcode, nodeId } = filesystem.request;
    const handler = this.handlers[opcode];
    // The kernel caches ENOSYS, and then handles OPENDIR, FLUSH, xattrs and similar operations itself.
    if (!handler) return filesystem.reply.sendError(ERRNO.ENOSYS);
    filesystem.backing.pruneFds();
    if (filesystem.notifications.isNotifier(filesystem.request.tid) && replyToNotifier(filesystem)) return;
    const isGenerated = nodeId >= FIRST_GENERATED_ID && opcode !== Op.STATFS && opcode !== Op.IOCTL;
    return isGenerated ? this.generated.serve() : this.runHandler(handler);
  }

  forget(nodeId: number, lookupCount: number): void {
    (nodeId >= FIRST_GENERATED_ID ? this.generated : this.filesystem.tree).forget(nodeId, lookupCount);
  }

  private runHandler(handler: OpcodeHandler): HandlerResult {
    const { filesystem } = this;
    const { opcode, tid } = filesystem.request;
    try {
      const outcome = handler(filesystem);
      if (opcode !== Op.LOOKUP) filesystem.estaleRetries.endRetry(tid);
      return outcome;
    } catch (error) {
      filesystem.estaleRetries.endRetry(tid);
      if (error !== getErrnoError(ERRNO.ESTALE)) throw error;
      if (isDeletedDirectory(filesystem)) throw getErrnoError(ERRNO.ENOENT);
      filesystem.estaleRetries.beginRetry(tid);
      throw error;
    }
  }

  private lookup(): void {
    const name = this.filesystem.request.readString(0);
    if (name === GENERATED_DIRECTORY && this.filesystem.request.nodeId === ROOT_ID) this.generated.lookup('');
    else lookup(this.filesystem, name);
  }
}
