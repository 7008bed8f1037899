import { getBaseName, type Path } from './path.ts';

const LOCK_FILE =
  /(\.lock|\.lockb|\.lockfile|[-.]lock\.(json|ya?ml|hcl))$|^(npm-shrinkwrap\.json|go(\.work)?\.sum|Package\.resolved)$/;

/**
 * Returns true if `path` is a package manager's lock file. A line-based merge of one can be well-formed but
 * inconsistent.
 */
export function isPackageLockFile(path: Path): boolean {
  return LOCK_FILE.test(getBaseName(path));
}
