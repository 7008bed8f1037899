import { mkdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { readIfPresent } from '../core/read-if-present.ts';
import type { BulkStore } from '../core/store.ts';

/** Stores each value as one file in `directory`. */
export function createFileBulkStore(directory: string): BulkStore {
  const getFilePath = (key: string): string => join(directory, encodeURIComponent(key));
  return {
    get: (key) => readIfPresent(getFilePath(key)),
    delete: (key) => rm(getFilePath(key), { force: true }),
    async put(key, bytes) {
      await mkdir(directory, { recursive: true, mode: 0o700 });
      await writeFile(getFilePath(key), bytes, { mode: 0o600, flush: true });
    },
  };
}
