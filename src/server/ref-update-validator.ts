import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { getProgramPath } from '../core/programs.ts';
import type { PackedRefUpdate } from './verify-pack.ts';

/**
 * A larger pack is verified in a worker thread, which has a startup cost but does not block the event loop.
 */
const MAX_MAIN_THREAD_PACK_BYTES = 128 * 1024;
const VERIFY_TIMEOUT_MS = 5 * 60_000;

/** Resolves to the reason to reject `update`, or null if it is valid. */
export type RefUpdateValidator = (update: PackedRefUpdate) => Promise<string | null>;

export const validateRefUpdate: RefUpdateValidator = async (update) => {
  if (update.pack.length <= MAX_MAIN_THREAD_PACK_BYTES) {
    const { verifyPack } = await import('./verify-pack.ts');
    return verifyPack(update);
  }
  const worker = new Worker(getProgramPath('pack-verifier'), { workerData: update });
  worker.unref();
  try {
    const [rejectionReason] = await once(worker, 'message', {
      signal: AbortSignal.timeout(VERIFY_TIMEOUT_MS),
    });
    return rejectionReason as string | null;
  } finally {
    await worker.terminate();
  }
};
