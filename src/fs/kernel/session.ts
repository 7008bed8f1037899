import { writeSync } from 'node:fs';
import { inspect } from 'node:util';
import { ERRNO, ErrnoError, getErrnoError, getLastErrno } from './errno.ts';
import { libc } from './libc.ts';
import { buildInitReply, Op } from './protocol.ts';
import { Reply } from './reply.ts';
import { Request } from './request.ts';

/** A handler returns this to be called again by `retryDeferred`. */
export const DEFERRED = Symbol('later');
export type HandlerResult = typeof DEFERRED | void;

export interface RequestHandler {
  /** Replies to the session's current request, or throws an ErrnoError. */
  serve(): HandlerResult;
  forget(nodeId: number, lookupCount: number): void;
}

interface DeferredRequest {
  readonly bytes: Buffer;
  readonly opcode: number;
  readonly nodeId: number;
  readonly arrivedAt: number;
}

/** One FUSE connection. Ensures that every request gets a reply, with EIO for an unexpected exception. */
export class FuseSession {
  readonly request = new Request();
  readonly reply: Reply;
  /** 0 until INIT has been received. */
  kernelMinorVersion = 0;
  private readonly deferredRequests = new Map<bigint, DeferredRequest>();

  constructor(readonly deviceFd: number) {
    this.reply = new Reply(deviceFd, this.request);
  }

  serveNext(handler: RequestHandler): 'served' | 'empty' | 'ended' {
    const { request } = this;
    if (libc.read(this.deviceFd, request.bytes, request.bytes.length) < 0) {
      const errno = getLastErrno();
      if (errno === ERRNO.EAGAIN || errno === ERRNO.EINTR || errno === ERRNO.ENOENT) return 'empty';
      if (errno === ERRNO.ENODEV || errno === ERRNO.ECONNABORTED) return 'ended';
      throw getErrnoError(errno);
    }
    request.firstArrivedAt = undefined;
    this.handleRequest(handler);
    return 'served';
  }

  retryDeferred(handler: RequestHandler): void {
    for (const [unique, { bytes, arrivedAt }] of [...this.deferredRequests]) {
      this.deferredRequests.delete(unique);
      bytes.copy(this.request.bytes);
      this.request.firstArrivedAt = arrivedAt;
      this.handleRequest(handler);
    }
  }

  /** The kernel may hold the inode lock of `nodeId` while a request for it is deferred. */
  hasDeferredRequest(nodeId: number): boolean {
    for (const deferred of this.deferredRequests.values()) if (deferred.nodeId === nodeId) return true;
    return false;
  }

  private handleRequest(handler: RequestHandler): void {
    const { request } = this;
    try {
      if (this.dispatch(handler) !== DEFERRED) return;
      const { opcode, nodeId, firstArrivedAt: arrivedAt = Date.now() } = request;
      this.deferredRequests.set(request.unique, { bytes: request.copy(), opcode, nodeId, arrivedAt });
    } catch (error) {
      this.reply.sendError(error instanceof ErrnoError ? error.errno : ERRNO.EIO);
      // A worker's `console` needs the event loop, which this thread never runs.
      if (!(error instanceof ErrnoError))
        writeSync(2, `FUSE request ${request.opcode} failed: ${inspect(error)}\n`);
    }
  }

  private dispatch(handler: RequestHandler): HandlerResult {
    const { request } = this;
    switch (request.opcode) {
      case Op.INIT:
        this.kernelMinorVersion = request.readUint32(4);
        return this.reply.sendStruct(buildInitReply(request.readUint32(8), request.readUint32(12)));
      case Op.FORGET:
        return handler.forget(request.nodeId, request.readUint64(0));
      case Op.BATCH_FORGET:
        for (let i = 0; i < request.readUint32(0); i++) {
          handler.forget(request.readUint64(8 + 16 * i), request.readUint64(16 + 16 * i));
        }
        return;
      case Op.INTERRUPT:
        return this.interrupt(BigInt.asUintN(64, request.readInt64(0)));
      default:
        return handler.serve();
    }
  }

  /**
   * Only READ is interruptible: programs do not expect EINTR from `open` or `rename`, which are deferred only
   * briefly.
   */
  private interrupt(unique: bigint): void {
    const deferred = this.deferredRequests.get(unique);
    if (deferred?.opcode !== Op.READ) return;
    this.deferredRequests.delete(unique);
    deferred.bytes.copy(this.request.bytes);
    this.reply.sendError(ERRNO.EINTR);
  }
}
