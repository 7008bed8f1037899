import { type FileHandle, open } from 'node:fs/promises';
import { getErrorCode, UsageError, UserError } from '../core/errors.ts';
import type { ControlArgs, ControlOp, ControlReply, ControlResults } from '../protocol/control.ts';
import { getControlFilePath, MountDisconnectedError } from './locate.ts';

const CHUNK_BYTES = 256 * 1024;
const DISCONNECTED_CODES = new Set(['ENOTCONN', 'ECONNABORTED', 'ENOENT']);
const ACCESS_DENIED_CODES = new Set(['EACCES', 'EPERM', 'EROFS']);

/**
 * Sends `op` to the daemon of `mount`. Throws UserError if it refuses, and MountDisconnectedError if it has
 * exited. Callers that may exit or cancel during the call must pass `signal`; otherwise only a fatal signal
 * interrupts it.
 */
export async function callDaemon<Op extends ControlOp>(
  mount: string,
  op: Op,
  args: ControlArgs<Op>,
  signal?: AbortSignal,
  onSent?: () => void,
): Promise<ControlResults[Op]> {
  signal?.throwIfAborted();
  const response = await sendRequest(mount, `${JSON.stringify({ op, args })}\n`, signal, onSent);
  const reply = JSON.parse(response.toString()) as ControlReply<Op>;
  if ('result' in reply) return reply.result;
  throw reply.usage ? new UsageError(reply.error) : new UserError(reply.error);
}

async function sendRequest(
  mount: string,
  request: string,
  signal?: AbortSignal,
  onSent?: () => void,
): Promise<Buffer> {
  let file: FileHandle | undefined;
  try {
    file = await open(getControlFilePath(mount), 'r+');
    await file.write(request, 0);
    onSent?.();
    return await (signal ? readInChild(file, signal) : readInProcess(file));
  } catch (error) {
    signal?.throwIfAborted();
    const code = getErrorCode(error) ?? '';
    if (DISCONNECTED_CODES.has(code)) throw new MountDisconnectedError(mount);
    if (!ACCESS_DENIED_CODES.has(code)) throw error;
    throw new UserError(
      `Cannot write to ${getControlFilePath(mount)} (${code}). ` +
        "Run Hive as the user who mounted it and, in a sandbox, make the mount's root writable.",
    );
  } finally {
    // The daemon may exit immediately after replying, which makes `close` fail.
    await file?.close().catch(() => {});
  }
}

async function readInProcess(file: FileHandle): Promise<Buffer> {
  const chunks: Buffer[] = [];
  for (;;) {
    try {
      const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(CHUNK_BYTES));
      if (bytesRead === 0) return Buffer.concat(chunks);
      chunks.push(buffer.subarray(0, bytesRead));
    } catch (error) {
      if (getErrorCode(error) === 'EINTR') continue;
      // After `unmount`, the daemon may exit between its reply and EOF.
      if (chunks.length > 0 && DISCONNECTED_CODES.has(getErrorCode(error) ?? ''))
        return Buffer.concat(chunks);
      throw error;
    }
  }
}

/**
 * Reads in a child process, which can be killed. A read on Node's thread pool cannot be cancelled, and blocks
 * exit.
 */
async function readInChild(file: FileHandle, signal: AbortSignal): Promise<Buffer> {
  const { readWithCat } = await import('./read-with-cat.ts');
  return readWithCat(file.fd, signal);
}
