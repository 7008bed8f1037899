import { MAX_PATH_BYTES } from '../core/limits.ts';
import type { Path } from '../core/path.ts';

/** In UTF-8: U+200C to 200F, U+202A to 202E, U+206A to 206F and U+FEFF. */
const IGNORED_BY_HFS = /\xe2\x80[\x8c-\x8f\xaa-\xae]|\xe2\x81[\xaa-\xaf]|\xef\xbb\xbf/g;
/** NTFS ignores trailing dots, spaces and stream names. */
const GIT_DIRECTORY = /(^|[/\\])(\.git|git~1)[. ]*($|[/\\:])/i;
const NOT_A_NAME = /(^|\/)\.{0,2}($|\/)/;
const NOT_A_BYTE = /[^\u0001-\u00ff]/; // eslint-disable-line no-control-regex

/** Returns true if `path` is within the length limit and the repo, and outside `.hive` and any `.git`. */
export function isSafePath(path: Path): boolean {
  return !(
    path.length > MAX_PATH_BYTES ||
    NOT_A_BYTE.test(path) ||
    NOT_A_NAME.test(path) ||
    /^\.hive($|\/)/.test(path) ||
    GIT_DIRECTORY.test(path.replace(IGNORED_BY_HFS, ''))
  );
}
