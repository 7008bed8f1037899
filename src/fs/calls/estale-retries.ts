import { ERRNO, getErrnoError, ignoreErrno } from '../kernel/errno.ts';
import { O_NONBLOCK, S_IFREG } from '../kernel/libc.ts';
import type { Node } from '../node.ts';
import { closeHandle, type Handle, type HandleContext, NOOP_PERMIT, registerHandle } from './handles.ts';

const RETRY_TIMEOUT_MS = 500;

/**
 * After ESTALE the kernel repeats the lookup and the operation, but only once. A second replacement in between
 * would expose the error to the program, so the file that the repeated lookup finds is held open.
 */
export class EstaleRetryTracker {
  private readonly retriesByTid = new Map<number, { readonly expiresAt: number; handle?: Handle }>();
  private readonly rejectedTidsByNode = new WeakMap<Node, Set<number>>();

  constructor(private readonly context: HandleContext) {}

  beginRetry(tid: number): void {
    this.retriesByTid.set(tid, { expiresAt: performance.now() + RETRY_TIMEOUT_MS });
  }

  holdOpen(tid: number, node: Node): void {
    const retry = this.retriesByTid.get(tid);
    if (!retry || node.format !== S_IFREG) return;
    if (retry.handle) closeHandle(this.context, retry.handle);
    const fd = ignoreErrno(() => this.context.backing.openNode(node, O_NONBLOCK));
    retry.handle = fd === undefined ? undefined : registerHandle(this.context, fd, node, NOOP_PERMIT, false);
  }

  isHeldOpen(tid: number, node: Node): boolean {
    return this.retriesByTid.get(tid)?.handle?.node === node;
  }

  /**
   * Throws ESTALE the first time `tid` tries to modify the detached `node`, where the change would be lost. A call
   * by path resolves to the current file on retry. Only a call through /proc reaches `node` again.
   */
  rejectFirstAttempt(tid: number, node: Node): void {
    const tids = this.rejectedTidsByNode.get(node) ?? new Set();
    if (tids.delete(tid)) return;
    this.rejectedTidsByNode.set(node, tids.add(tid));
    throw getErrnoError(ERRNO.ESTALE);
  }

  endRetry(tid: number): void {
    const handle = this.retriesByTid.get(tid)?.handle;
    this.retriesByTid.delete(tid);
    if (handle) closeHandle(this.context, handle);
  }

  /** Returns the delay in milliseconds until the next call is due. */
  expireRetries(): number {
    for (const [tid, { expiresAt }] of this.retriesByTid)
      if (expiresAt <= performance.now()) this.endRetry(tid);
    return this.retriesByTid.size > 0 ? RETRY_TIMEOUT_MS : Infinity;
  }
}
