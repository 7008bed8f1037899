import { type Stats, statSync } from 'node:fs';
import { readCommonRules } from '../core/rule-files.ts';

/** The coarsest timestamp resolution of a supported filesystem. */
const TIMESTAMP_RESOLUTION_MS = 2000;

/**
 * The `stat -c` format that matches `getFileFingerprint`. Linking or renaming a file does not change its
 * fingerprint.
 */
export const FINGERPRINT_FORMAT = '%i %s %.9Y';

/**
 * Caches one value until the fingerprint of `file` changes. Git replaces such files and never modifies them
 * in place.
 */
export class FileKeyedCache<Value> {
  readonly #file: string;
  #cached: { readonly fingerprint: string; readonly key: string; readonly value: Value } | undefined;

  constructor(file: string) {
    this.#file = file;
  }

  get lastValue(): Value | undefined {
    return this.#cached?.value;
  }

  /** Returns null if the file does not exist. */
  async getOrCompute(key: string, compute: () => Promise<Value>): Promise<Value | null> {
    const fingerprint = getFileFingerprint(this.#file);
    if (fingerprint === undefined) return null;
    if (this.#cached?.fingerprint === fingerprint && this.#cached.key === key) return this.#cached.value;
    const value = await compute();
    this.#cached = { fingerprint, key, value };
    return value;
  }

  /** Keeps the cached value valid after the file with fingerprint `before` was replaced by `after`. */
  updateFingerprint(before: string, after: string): void {
    if (this.#cached?.fingerprint === before) this.#cached = { ...this.#cached, fingerprint: after };
  }
}

export function getFileFingerprint(file: string): string | undefined {
  const stats = statSync(file, { bigint: true, throwIfNoEntry: false });
  return stats && `${stats.ino} ${stats.size} ${String(stats.mtimeNs).replace(/\d{9}$/, '.$&')}`;
}

/** Caches small files that may be modified in place, which a fingerprint alone can miss. */
export class FileTextCache {
  readonly #cached = new Map<string, { readonly stats: Stats; readonly text: string }>();

  /** Returns the content of `file` as latin1, or `''` if it is missing or unreadable. */
  read(file: string): string {
    const now = Date.now();
    const stats = tryStat(file);
    if (!stats) return '';
    const cached = this.#cached.get(file);
    if (cached?.stats.ino === stats.ino && cached.stats.ctimeMs === stats.ctimeMs) return cached.text;
    const text = readCommonRules(file);
    // A second write within the same timestamp tick would not change `ctimeMs`.
    if (now - stats.ctimeMs > TIMESTAMP_RESOLUTION_MS) this.#cached.set(file, { stats, text });
    return text;
  }
}

function tryStat(file: string): Stats | undefined {
  try {
    return statSync(file, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}
