import { realpath, stat } from 'node:fs/promises';
import { getErrorCode, getErrorMessage, UserError } from '../core/errors.ts';
import { ConfigCache } from './config-cache.ts';
import { Config } from './config.ts';
import { GitError } from './git-error.ts';
import { RealIndex } from './real-index.ts';
import { GitRunner } from './run-git.ts';
import { createTreeCache } from './tree-cache.ts';
import type { ObjectFormat, Worktree } from './worktree.ts';

const MIN_GIT_VERSION = { major: 2, minor: 38 };
const INSTALL_GIT_HINT = `Install Git ${MIN_GIT_VERSION.major}.${MIN_GIT_VERSION.minor} or newer: https://git-scm.com/downloads`;

/** Returns the installed Git version. Throws if Git is missing or older than `MIN_GIT_VERSION`. */
export async function getGitVersion(): Promise<string> {
  const [, , version = ''] = await new GitRunner('/').readWords(['version']).catch((error: unknown) => {
    throw getErrorCode(error) === 'ENOENT'
      ? new UserError(`Git is not on the PATH. ${INSTALL_GIT_HINT}`)
      : error;
  });
  const [major = 0, minor = 0] = version.split('.').map(Number);
  if (major > MIN_GIT_VERSION.major || (major === MIN_GIT_VERSION.major && minor >= MIN_GIT_VERSION.minor))
    return version;
  throw new UserError(`Git ${version} is too old for Hive. ${INSTALL_GIT_HINT}`);
}

/** Validates that `directory` is the root of a worktree that Hive supports. */
export async function findWorktree(directory: string): Promise<Worktree> {
  const [root] = await Promise.all([resolveRealDirectory(directory), getGitVersion()]);
  const git = new GitRunner(root);
  const probe = await git.tryRun(['rev-parse', '--is-bare-repository', '--show-object-format']);
  if (probe.status !== 0) throw createOpenError(root, probe.stderr);
  const [isBare, objectFormat] = probe.stdout.toString().split('\n');
  if (isBare === 'true') {
    throw new UserError(`${root} is a bare repo, with no files to mount. Clone it, and mount the clone.`);
  }
  if ((await Config.read(git)).getString('core.worktree') !== undefined) {
    throw new UserError(
      `${root} has core.worktree set, as a submodule does, so Git in the mount would work on the real directory and bypass Hive. Clone it, and mount the clone.`,
    );
  }
  const resolveDirectory = async (option: string): Promise<string> =>
    (await git.readBytes(['rev-parse', '--path-format=absolute', option])).toString().slice(0, -1);
  const [gitDir, commonDir, topLevel] = await Promise.all([
    resolveDirectory('--git-dir'),
    resolveDirectory('--git-common-dir'),
    resolveDirectory('--show-toplevel').catch(() => null),
  ]);
  if (topLevel === null)
    throw new UserError(`${root} is part of Git's own data. Mount the directory with the repo's files.`);
  if (topLevel !== root)
    throw new UserError(`${root} is a directory inside the repo ${topLevel}. Mount that repo instead.`);
  const index = new RealIndex(git, gitDir);
  return {
    git,
    index,
    configCache: new ConfigCache(git, gitDir, commonDir),
    treeCache: createTreeCache(),
    root,
    gitDir,
    commonDir,
    objectFormat: objectFormat as ObjectFormat,
  };
}

/** Returns the author name. Throws if Git has no author or committer identity. */
export async function getUserName({ git }: Worktree): Promise<string> {
  const [author, committer] = await Promise.all([
    git.tryRun(['var', 'GIT_AUTHOR_IDENT']),
    git.tryRun(['var', 'GIT_COMMITTER_IDENT']),
  ]);
  if (author.status === 0 && committer.status === 0) return author.stdout.toString().split(' <')[0]!;
  throw new UserError(
    'Git has no identity to commit with. Set one with: git config --global user.name "Your Name" && git config --global user.email you@example.com',
  );
}

async function resolveRealDirectory(directory: string): Promise<string> {
  const realPath = await realpath(directory).catch((error: unknown) => {
    const cause =
      getErrorCode(error) === 'ENOENT' ? 'does not exist' : `cannot be opened (${getErrorMessage(error)})`;
    throw new UserError(`${JSON.stringify(directory)} ${cause}. Give the path of a Git repo.`);
  });
  if (!(await stat(realPath)).isDirectory())
    throw new UserError(`${realPath} is not a directory. Give the path of a Git repo.`);
  return realPath;
}

function createOpenError(root: string, stderr: string): UserError {
  if (/dubious ownership|unsafe repository/.test(stderr)) {
    const command =
      /git config --global .*/.exec(stderr)?.[0] ?? 'git config --global --add safe.directory PATH';
    return new UserError(
      `${root} belongs to another user, so Git does not trust it. If you do, run: ${command}`,
    );
  }
  if (stderr.includes('not a git repository (or any')) {
    return new UserError(`${root} is not a Git repo. Run git init there, or give the path of one.`);
  }
  return new GitError('rev-parse', stderr);
}
