import ignore, { type Ignore } from 'ignore';
import { getParentPath, type Path } from './path.ts';

// `ignore` caches every result without bound, so the matchers are recreated after this many matches.
const MAX_CACHED_MATCHES = 2000;

/** The patterns of one `.gitignore` or sparse-checkout file. */
export class PatternList {
  readonly #rules: Ignore;
  /** Indexed by the number of directory levels that the matcher negates. */
  #matchers: Ignore[] = [];
  #matchCount = 0;

  /** `bytes` is a latin1 byte string, like a Path. */
  constructor(bytes: string, ignoreCase: boolean) {
    this.#rules = ignore({ ignoreCase }).add(bytes.replace(/^\xef\xbb\xbf/, ''));
  }

  /**
   * Returns the result of the last pattern that matches `path` itself: false if it is negated, undefined if
   * none matches.
   */
  match(path: Path, isDirectory: boolean): boolean | undefined {
    if (++this.#matchCount % MAX_CACHED_MATCHES === 0) this.#matchers = [];
    const { ignored, unignored } = this.#getMatcher(getParentPath(path)).test(
      isDirectory ? `${path}/` : path,
    );
    return ignored || unignored ? ignored : undefined;
  }

  // `ignore` applies a directory match to all descendants, but another file's patterns may override that
  // match. So ancestors are negated from the root until none matches. Each level slows every match.
  #getMatcher(directory: Path): Ignore {
    for (let levels = 0; ; levels++) {
      const matcher = (this.#matchers[levels] ??= this.#createNegatingMatcher(levels));
      const isParentIgnored = directory !== '' && matcher.test(`${directory}/`).ignored;
      if (!isParentIgnored || levels >= directory.split('/').length) return matcher;
    }
  }

  #createNegatingMatcher(levels: number): Ignore {
    const negations = Array.from({ length: levels }, (_, level) => `!/${'*/'.repeat(level + 1)}`);
    return ignore().add(this.#rules).add(negations);
  }
}
