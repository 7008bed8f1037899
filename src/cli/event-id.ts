import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Command } from 'commander';
import { UsageError } from '../core/errors.ts';
import { getBaseDirectory } from './resolve-paths.ts';

const EVENT_ID_PATTERN = /^[0-9a-f]{10}$/;

/**
 * Rejects a path in place of an event ID, a likely mistake by analogy with `git diff PATH` and `git restore
 * PATH`.
 */
export function validateEventId(command: Command, argument: string | undefined): string | undefined {
  if (
    argument === undefined ||
    EVENT_ID_PATTERN.test(argument) ||
    !existsSync(resolve(getBaseDirectory(command), argument))
  )
    return argument;
  throw new UsageError(
    `"hive ${command.name()}" takes an ID, not a path. "hive log ${argument}" lists the IDs.`,
  );
}
