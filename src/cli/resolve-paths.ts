import { statSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, relative, resolve } from 'node:path';
import type { Command } from 'commander';
import { findEnclosingRepo } from '../control/enclosing-repo.ts';
import {
  containsPath,
  findMount,
  locatePath,
  resolveRealPath,
  getWorkingDirectory,
} from '../control/locate.ts';
import { getErrorCode, UsageError, UserError } from '../core/errors.ts';
import { MAX_CLAIM_PATHS } from '../core/limits.ts';
import { printNotice } from './output.ts';

/** Returns the absolute directory from -C, which may precede or follow the subcommand. */
export function getDirectoryOption(command: Command): string | undefined {
  const values = [command.parent, command].flatMap((level) => level?.opts<{ C?: string }>().C ?? []);
  if (values.length === 0) return undefined;
  const directory = resolveRealPath(resolve(getWorkingDirectory(), ...values.map(expandTilde)));
  if (!isDirectory(directory))
    throw new UserError(`There is no directory "${directory}". Check the path after -C.`);
  return directory;
}

/** Returns the base directory for relative path arguments. */
export function getBaseDirectory(command: Command): string {
  return getDirectoryOption(command) ?? getWorkingDirectory();
}

/** Resolves a directory argument to an absolute path, which need not exist. */
export function resolveDirectoryArgument(command: Command, argument: string): string {
  // Node replaces invalid UTF-8 with U+FFFD, so `argument` would name a different directory.
  if (argument.includes('\uFFFD'))
    throw new UsageError(
      `The path ${argument} is not valid UTF-8. Choose or rename the directory so that it is.`,
    );
  return resolve(getBaseDirectory(command), expandTilde(argument));
}

/**
 * Shells do not expand `~` in quotes or after `--data=`. Creating a directory named `~` risks an accidental
 * `rm -r ~`.
 */
function expandTilde(path: string): string {
  return path.replace(/^~(?=\/|$)/, () => homedir());
}

export function resolveMount(command: Command): string {
  const mount = findMount(getDirectoryOption(command));
  warnIfRepoUnmounted(command, mount);
  return mount;
}

export function warnIfRepoUnmounted(command: Command, mount: string): void {
  const repo = findUnmountedRepo(command);
  if (repo) printNotice(`${repo} is not mounted, so this is about ${mount}.`);
}

/** Returns the repo that contains the base directory, if that repo is not mounted. */
export function findUnmountedRepo(command: Command): string | undefined {
  const directory = resolveRealPath(getBaseDirectory(command));
  return locatePath(directory) ? undefined : findEnclosingRepo(directory);
}

/** Maps the base directory into `mount`. Returns the mount root if it is outside both the mount and its repo. */
export function resolveDirectoryInMount(command: Command, mount: string): string {
  return join(mount, toRepoRelativePath(mount, resolveRealPath(getBaseDirectory(command))) ?? '');
}

/** Converts `argument`, a path in `mount` or in its underlying repo, to a path relative to the repo root. */
export function resolveRepoPath(command: Command, mount: string, argument: string): string {
  if (argument === '') throw new UsageError('A path is empty. Use "." for this directory.');
  const absolute = resolve(getBaseDirectory(command), argument);
  // Do not follow a symlink inside the repo. Follow one outside it, which may point into the repo.
  const unfollowed = join(resolveRealPath(dirname(absolute)), basename(absolute));
  const path = toRepoRelativePath(mount, unfollowed) ?? toRepoRelativePath(mount, resolveRealPath(absolute));
  if (path !== undefined) return path;
  throw new UsageError(`${unfollowed} is outside the mount ${mount}. Name a path inside it.`);
}

export function resolveRepoPaths(
  command: Command,
  mount: string,
  pathArguments: readonly string[],
): string[] {
  if (pathArguments.length > MAX_CLAIM_PATHS) {
    throw new UsageError(
      `That is ${pathArguments.length} paths, and the limit is ${MAX_CLAIM_PATHS}. Name their directory.`,
    );
  }
  return pathArguments.map((argument) => resolveRepoPath(command, mount, argument));
}

function toRepoRelativePath(mount: string, path: string): string | undefined {
  if (containsPath(mount, path)) return relative(mount, path);
  const location = locatePath(path);
  return location?.mount === mount ? location.path : undefined;
}

function isDirectory(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch (error) {
    // A dead mount is reported later, with a more specific error.
    return getErrorCode(error) === 'ENOTCONN';
  }
}
