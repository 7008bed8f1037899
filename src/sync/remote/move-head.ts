import type { Path } from '../../core/path.ts';
import type { CommitId } from '../../git/repo.ts';
import { OUTSIDE_ACTOR } from '../../guard/events.ts';
import { measureChangeRetention } from '../../merge/change-retention.ts';
import type { FileChange } from '../../protocol/ledger.ts';
import type { SyncContext } from '../context/sync-context.ts';
import type { Ledger } from '../ledger/ledger.ts';
import { formatPathList } from '../model/format.ts';
import { isHeldBack } from '../model/path-state.ts';

type Dependencies = SyncContext & { readonly ledger: Ledger };

/** Moves the branch and the index, under the Git mutex. Content that only the index held is stored and reported. */
export async function moveHead(
  context: Dependencies,
  target: CommitId,
  alsoReset: readonly Path[] = [],
): Promise<boolean> {
  const changes = await storeStagedChanges(context, target, alsoReset);
  if (!(await context.repoState.moveHead(target, alsoReset))) return false;
  if (changes.length === 0) return true;
  const [id, paths] = [context.createId(), changes.map(({ path }) => path)];
  const text = `had a staged change to ${formatPathList(paths)} replaced by a commit. \`hive undo ${id}\` puts it in the file`;
  context.ledger.append({
    id,
    kind: 'overwrite',
    actor: OUTSIDE_ACTOR,
    text,
    paths,
    changes,
    isLocalOnly: true,
  });
  return true;
}

/** Only baseline files are checked, since the ledger already has whatever was staged from a save. */
async function storeStagedChanges(
  context: Dependencies,
  target: CommitId,
  alsoReset: readonly Path[],
): Promise<FileChange[]> {
  const { paths, repoState, repo, contents, files } = context;
  if (!paths.has('baseline')) return [];
  // An auto-commit changes no other paths than `alsoReset`.
  const replaced = alsoReset.length > 0 ? alsoReset : await repo.diff(repoState.head, target);
  const candidates = replaced.filter((path) => paths.get(path).baseline?.mayBeStaged);
  const tree = candidates.length > 0 ? await repo.writeIndexTree() : null;
  if (tree === null) return [];
  const stagedPaths = new Set(await repo.diff(repoState.head, tree));
  for (const path of candidates)
    if (!stagedPaths.has(path) && !isHeldBack(paths.get(path)))
      paths.dispatch(path, { type: 'baseline-updated', update: { mayBeStaged: false } });

  const changes: FileChange[] = [];
  for await (const batch of contents.loadCommittedBatches(
    tree,
    candidates.filter((path) => stagedPaths.has(path)),
  )) {
    const inHead = await contents.loadCommitted(repoState.head, [...batch.keys()]);
    for (const [index, [path, staged]] of [...batch].entries()) {
      const committed = inHead[index]!;
      if (!staged.content || staged.version === committed.version) continue;
      if (
        measureChangeRetention(committed.content, staged.content, (await files.read(path)).content) === 'all'
      )
        continue;
      await Promise.all([contents.store(staged), contents.store(committed)]);
      changes.push({ path, before: staged.version, after: committed.version });
    }
  }
  return changes;
}
