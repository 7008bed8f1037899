import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { pathToText } from '../core/path.ts';
import { readIfPresentSync } from '../core/read-if-present.ts';
import { FileKeyedCache } from './file-keyed-cache.ts';
import type { CommitId, HeadState } from './repo.ts';
import type { Worktree } from './worktree.ts';

const BRANCH_PREFIX = 'refs/heads/';
const ID_LINE = /^([0-9a-f]{40,64})\n$/;

/** The file in the Git directory that indicates each operation in progress. The first match applies. */
const OPERATIONS = [
  ['rebase-merge', 'a rebase'],
  ['rebase-apply/applying', 'a git am'],
  ['rebase-apply', 'a rebase'],
  ['MERGE_HEAD', 'a merge'],
  ['CHERRY_PICK_HEAD', 'a cherry-pick'],
  ['REVERT_HEAD', 'a revert'],
  ['sequencer', 'a cherry-pick or revert'],
  ['BISECT_LOG', 'a bisect'],
] as const;

export function resolveRef({ git }: Worktree, ref: string): Promise<CommitId | null> {
  return git.queryLine(['rev-parse', '--quiet', '--verify', ref]);
}

export async function listBranches({ git }: Worktree): Promise<string[]> {
  const names = await git.readBytes(['for-each-ref', '--format=%(refname:lstrip=2)', BRANCH_PREFIX]);
  return names.toString().split('\n').slice(0, -1);
}

/** Reads HEAD and loose refs directly, and spawns Git for packed refs and reftable. */
export class HeadStateReader {
  readonly #worktree: Worktree;
  readonly #usesReftable: boolean;
  readonly #packedRefCache: FileKeyedCache<CommitId | null>;

  constructor(worktree: Worktree) {
    this.#worktree = worktree;
    this.#usesReftable = existsSync(join(worktree.commonDir, 'reftable'));
    this.#packedRefCache = new FileKeyedCache(join(worktree.commonDir, 'packed-refs'));
  }

  async read(): Promise<HeadState> {
    const [{ branch, head }, operation] = await Promise.all([this.readHead(), this.#detectOperation()]);
    return { branch, head, operation };
  }

  async readHead(): Promise<Omit<HeadState, 'operation'>> {
    const { git, gitDir } = this.#worktree;
    const text = this.#usesReftable ? null : readIfPresentSync(join(gitDir, 'HEAD'));
    const detached = ID_LINE.exec(text ?? '')?.[1];
    if (detached) return { branch: null, head: detached };
    const ref =
      /^ref: (.+)\n$/.exec(pathToText(text ?? ''))?.[1] ??
      (await git.queryLine(['symbolic-ref', '-q', 'HEAD']));
    if (!ref?.startsWith(BRANCH_PREFIX))
      return { branch: null, head: await resolveRef(this.#worktree, 'HEAD') };
    return { branch: ref.slice(BRANCH_PREFIX.length), head: await this.#readBranchTip(ref) };
  }

  async #readBranchTip(ref: string): Promise<CommitId | null> {
    const { commonDir } = this.#worktree;
    const resolveWithGit = (): Promise<CommitId | null> => resolveRef(this.#worktree, ref);
    if (this.#usesReftable) return resolveWithGit();
    const looseRef = readIfPresentSync(join(commonDir, ref));
    if (looseRef === null) return this.#packedRefCache.getOrCompute(ref, resolveWithGit);
    return ID_LINE.exec(looseRef)?.[1] ?? resolveWithGit();
  }

  async #detectOperation(): Promise<string | null> {
    const { index, gitDir } = this.#worktree;
    for (const [name, operation] of OPERATIONS) {
      if (existsSync(join(gitDir, name))) return operation;
      if (this.#usesReftable && name.endsWith('_HEAD') && (await resolveRef(this.#worktree, name)))
        return operation;
    }
    return (await index.hasUnmerged()) ? 'unmerged files' : null;
  }
}
