import { existsSync } from 'node:fs';
import { chmod, mkdir, readdir, rename, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Level } from 'level';
import { getErrorCode, getErrorMessage, UserError } from '../core/errors.ts';
import { MIB } from '../core/limits.ts';
import { readIfPresent } from '../core/read-if-present.ts';
import type { Store } from '../core/store.ts';
import {
  CORRUPTION_MARKER_FILE,
  type Database,
  isCorruptionError,
  MAX_CODE_POINT,
  LevelStore,
} from './level-store.ts';

/** Prevents an older Hive from opening the store. Callers convert older rows with `src/migration`. */
const FORMAT_VERSION = 3;

export class StoreLockedError extends UserError {}

export interface OpenedStore extends Store {
  /** Set if this store replaces a corrupt one: the path that it was moved to. */
  readonly quarantinePath?: string;
}

export async function openStore(directory: string): Promise<OpenedStore> {
  await mkdir(directory, { recursive: true, mode: 0o700 });
  await checkFormat(directory);
  await chmod(directory, 0o700);
  // If the directory is unreadable, `database.open` reports the error.
  const isManifestInvalid = await hasInvalidManifest(directory).catch(() => false);
  const database = new Level<string, Buffer>(directory, {
    // Without a manifest, LevelDB would create an empty database and delete the existing tables.
    createIfMissing: !isManifestInvalid,
    valueEncoding: 'buffer',
    cacheSize: MIB,
    writeBufferSize: 2 * MIB,
    maxOpenFiles: 100,
  }) as Database;
  try {
    await database.open();
    if (existsSync(join(directory, CORRUPTION_MARKER_FILE))) throw new Error('Corruption marker file exists');
    // Tables are opened lazily, and an iterator reports errors only at the end of its range.
    for (const range of [{ lt: '\0' }, { gt: MAX_CODE_POINT, reverse: true }])
      await database.keys(range).all();
    return new LevelStore(database, directory);
  } catch (error) {
    await database.close();
    const cause = (error as Error).cause ?? error;
    if (getErrorCode(cause) === 'LEVEL_LOCKED') {
      throw new StoreLockedError(`Another Hive process is using ${directory}. Stop it first.`);
    }
    if (!isManifestInvalid && !isCorruptionError(cause)) {
      throw new UserError(
        `Cannot open ${directory}: ${getErrorMessage(cause)}. Check its permissions and free space.`,
      );
    }
    const quarantinePath = `${directory}.damaged-${Date.now()}`;
    await rename(directory, quarantinePath);
    return Object.assign(await openStore(directory), { quarantinePath });
  }
}

/**
 * Returns true if `CURRENT`, which names the manifest, is malformed, or is missing although data files exist.
 */
async function hasInvalidManifest(directory: string): Promise<boolean> {
  const current = await readIfPresent(join(directory, 'CURRENT'));
  if (current) return !/^MANIFEST-\d+\n$/.test(current.toString());
  return (await readdir(directory)).some((name) => /^\d+\.(ldb|log)$/.test(name));
}

/** The format version is in a separate file, because opening LevelDB already modifies the directory. */
async function checkFormat(directory: string): Promise<void> {
  const file = join(directory, 'FORMAT');
  const storedVersion = Number((await readIfPresent(file))?.toString());
  if (storedVersion > FORMAT_VERSION) {
    throw new UserError(`${directory} was written by a newer Hive (format ${storedVersion}). Upgrade Hive.`);
  }
  if (storedVersion !== FORMAT_VERSION) await writeFile(file, `${FORMAT_VERSION}\n`);
}
