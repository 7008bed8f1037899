import { mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { isAbsolute, join } from 'node:path';
import { getErrorCode, UserError } from '../core/errors.ts';
import type { Launch } from '../protocol/launch.ts';
import { replaceFile } from './replace-file.ts';

const RECORD_FORMAT = 1;

/** Returns `$XDG_STATE_HOME/hive`. */
export function getUserStateDirectory(): string {
  const base = process.env.XDG_STATE_HOME ?? '';
  return join(isAbsolute(base) ? base : join(homedir(), '.local/state'), 'hive');
}

/** Returns a file name that identifies `mountPoint`. */
export function hashMountPoint(mountPoint: string): string {
  return process.getBuiltinModule('node:crypto').hash('sha256', mountPoint).slice(0, 16);
}

/** Lists the mounts that this user has created and not unmounted, whether or not their daemons are running. */
export function listRegisteredMounts(): Launch[] {
  return listRecordPaths()
    .flatMap(readRecord)
    .sort((a, b) => a.mountPoint.localeCompare(b.mountPoint));
}

/** Writes one file per mount, atomically, so that concurrent commands need no lock. */
export function registerMount(launch: Launch): void {
  mkdirSync(getRegistryDirectory(), { recursive: true, mode: 0o700 });
  replaceFile(getRecordPath(launch.mountPoint), `${JSON.stringify({ format: RECORD_FORMAT, launch })}\n`);
}

export function unregisterMount(mountPoint: string): void {
  rmSync(getRecordPath(mountPoint), { force: true });
}

function getRegistryDirectory(): string {
  return join(getUserStateDirectory(), 'mounts');
}

function getRecordPath(mountPoint: string): string {
  return join(getRegistryDirectory(), `${hashMountPoint(mountPoint)}.json`);
}

function listRecordPaths(): string[] {
  try {
    const names = readdirSync(getRegistryDirectory()).filter((name) => name.endsWith('.json'));
    return names.map((name) => join(getRegistryDirectory(), name));
  } catch (error) {
    if (getErrorCode(error) === 'ENOENT') return [];
    throw error;
  }
}

function readRecord(file: string): Launch[] {
  let record: { format?: number; launch?: Launch } | null;
  try {
    record = JSON.parse(readFileSync(file, 'utf8'));
  } catch {
    // Deleted by a concurrent command, or corrupt. The next `hive mount REPO DIR` rewrites it.
    return [];
  }
  if ((record?.format ?? 0) > RECORD_FORMAT) {
    throw new UserError(`${file} was written by a newer Hive. Upgrade Hive, or delete that file.`);
  }
  const launch = record?.launch;
  return typeof launch?.repo === 'string' && typeof launch.mountPoint === 'string' ? [launch] : [];
}
