import { close, fdatasync, fsync, writeSync } from 'node:fs';
import { constants } from 'node:os';

/** An fsync delegated by the serving thread. The receiver owns `fd` and closes it. */
export interface FsyncRequest {
  readonly fd: number;
  readonly dataOnly: boolean;
  readonly unique: bigint;
}

const HEADER_BYTES = 16;

/** Runs the fsync in the libuv thread pool and replies from the main thread, so a slow disk blocks only the caller. */
export function runFsync(
  { fd, dataOnly, unique }: FsyncRequest,
  getDeviceFd: () => number | undefined,
): void {
  (dataOnly ? fdatasync : fsync)(fd, (error) => {
    close(fd);
    const reply = Buffer.alloc(HEADER_BYTES);
    reply.writeUInt32LE(HEADER_BYTES, 0);
    reply.writeInt32LE(error ? (error.errno ?? -constants.errno.EIO) : 0, 4);
    reply.writeBigUInt64LE(unique, 8);
    const deviceFd = getDeviceFd();
    try {
      if (deviceFd !== undefined) writeSync(deviceFd, reply);
    } catch {
      // The connection is closed, so the request has already been aborted.
    }
  });
}
