import { collectAncestors } from '../core/ancestors.ts';
import { joinPath, toDiskPath, type Path, pathFromText } from '../core/path.ts';
import { readCommonRules, readWorktreeRules } from '../core/rule-files.ts';
import type { Worktree } from './worktree.ts';

/** Returns every `.gitattributes` path that could apply to `paths`. */
export function listAttributeFiles(paths: readonly Path[]): Path[] {
  return ['', ...collectAncestors(paths)].map((directory) => joinPath(directory, '.gitattributes'));
}

/** Returns the concatenated contents of every attribute file that could apply to `paths`. */
export function readAttributeRules(
  worktree: Worktree,
  commonFiles: readonly string[],
  paths: readonly Path[],
): string {
  return [
    ...commonFiles.map(readCommonRules),
    ...listAttributeFiles(paths).map((file) => readAttributeFile(worktree, file)),
  ].join('\n\0');
}

export function readAttributeFile({ root }: Worktree, file: Path): string {
  return readWorktreeRules(toDiskPath(pathFromText(root), file));
}
