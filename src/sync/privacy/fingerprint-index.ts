import escapeRegExp from 'escape-string-regexp';
import { LRUCache } from 'lru-cache';
import { toByteString } from '../../core/bytes.ts';
import { MAX_READ_BYTES } from '../../core/limits.ts';
import type { Path } from '../../core/path.ts';
import type { Snapshot } from '../../core/snapshot.ts';
import { type BlobId, parseVersion, type Version } from '../../core/version.ts';
import { isBinary } from '../../merge/text.ts';
import { isSecretPath } from '../../paths/names.ts';
import type { SyncContext } from '../context/sync-context.ts';
import type { Restriction } from '../model/reasons.ts';
import { extractSecretFragments, listSignificantLines } from './secret-lines.ts';

const MAX_BLOBS = 1000;
const MAX_FRAGMENTS = 500;
const MAX_LINES = 5000;
/** A larger file is no mere extract of a secret file. */
const MAX_EXTRACT_BYTES = 64 * 1024;

/** Recognises the content of secret and filtered files under other names, where no scanner would. */
export class FingerprintIndex {
  private readonly filteredBlobs = new LRUCache<BlobId, Path>({ max: MAX_BLOBS });
  private indexedStats = new Map<Path, string>();
  /** Plain text, so these two stay in memory. Each mount reads the secret files again. */
  private readonly fragments = new LRUCache<string, Path>({ max: MAX_FRAGMENTS });
  private readonly lines = new LRUCache<string, Path>({ max: MAX_LINES });
  private readonly splitBlobs = new LRUCache<BlobId, true>({ max: MAX_BLOBS });
  private fragmentPattern: RegExp | undefined;

  constructor(private readonly context: SyncContext) {}

  /** Has the guard report the secret files among `paths`. */
  indexSecretFiles(paths: readonly Path[]): Promise<void> {
    return this.context.guard.reportSecretFiles(paths.filter(isSecretPath).slice(0, MAX_BLOBS));
  }

  /** The lines of `template`, a tracked file such as `.env.example`, are no secret. */
  addSecretFile(path: Path, { version, content }: Snapshot, template: Uint8Array | undefined): void {
    const { secretBlobs } = this.context.tables;
    const { blob } = parseVersion(version)!;
    if (secretBlobs.get(blob) !== path) secretBlobs.set(blob, path);
    if (secretBlobs.size > MAX_BLOBS) secretBlobs.delete(secretBlobs.keys().next().value!);
    if (this.splitBlobs.get(blob) || isBinary(content)) return;
    this.splitBlobs.set(blob, true);
    const publicLines = new Set(template && listSignificantLines(template));
    for (const line of listSignificantLines(content!.bytes.subarray(0, MAX_EXTRACT_BYTES))) {
      if (publicLines.has(line)) continue;
      this.lines.set(line, path);
      for (const fragment of extractSecretFragments(line)) this.fragments.set(fragment, path);
    }
    this.fragmentPattern = undefined;
  }

  /** The user has shared the file at `path`. */
  removeSecretFile(path: Path): void {
    for (const index of [this.context.tables.secretBlobs, this.fragments, this.lines])
      for (const [key, source] of [...index.entries()]) if (source === path) index.delete(key);
    this.fragmentPattern = undefined;
  }

  /** Reads the smallest filtered files. A Git command may have checked out any of them. */
  async indexFilteredFiles(): Promise<void> {
    const { repo, files, tables } = this.context;
    const found = [];
    for (const path of await repo.listRedactedFiles()) {
      if (!tables.filteredPaths.has(path)) tables.filteredPaths.set(path, true);
      const stat = await files.stat(path);
      if (stat) found.push({ path, ...stat });
    }
    let totalBytes = 0;
    const bySize = found.sort((a, b) => a.size - b.size).slice(0, MAX_BLOBS);
    const smallest = bySize.filter(({ size }) => (totalBytes += size) <= MAX_READ_BYTES);
    for (const { path, fingerprint } of smallest)
      if (this.indexedStats.get(path) !== fingerprint)
        this.addFilteredFile(path, (await files.read(path)).version);
    this.indexedStats = new Map(smallest.map(({ path, fingerprint }) => [path, fingerprint]));
  }

  addFilteredFile(path: Path, version: Version): void {
    const { filteredPaths } = this.context.tables;
    if (!filteredPaths.has(path)) filteredPaths.set(path, true);
    const parts = parseVersion(version);
    if (parts && parts.size > 0) this.filteredBlobs.set(parts.blob, path);
  }

  /** Returns the restriction on a file at `path` that is an exact copy of a secret or filtered file. */
  findCopy(path: Path, blob: BlobId): Restriction | undefined {
    const [secret, filtered] = [this.context.tables.secretBlobs.get(blob), this.filteredBlobs.get(blob)];
    if (secret !== undefined)
      return secret === path ? { code: 'secret-name' } : { code: 'derived-from-secret', source: secret };
    return filtered === undefined || filtered === path
      ? undefined
      : { code: 'filter-required', source: filtered };
  }

  /** Returns the secret file of which `bytes` newly hold a credential, or of whose lines they consist. */
  async findSecretLines(
    bytes: Uint8Array,
    loadPrevious: () => Promise<Uint8Array | null>,
  ): Promise<Path | undefined> {
    if (this.lines.size === 0) return undefined;
    this.fragmentPattern ??= new RegExp(
      [...this.fragments.keys()].map(escapeRegExp).join('|') || '^\\b$',
      'g',
    );
    const matches = new Set(toByteString(bytes).match(this.fragmentPattern));
    const lines = bytes.length <= MAX_EXTRACT_BYTES ? listSignificantLines(bytes) : [];
    const isExtract =
      lines.every((line) => this.lines.has(line)) && lines.some((line) => /[=:]\s*\S/.test(line));
    if (matches.size === 0 && !isExtract) return undefined;
    const previous = toByteString((await loadPrevious()) ?? new Uint8Array());
    const added = [...matches, ...(isExtract ? lines : [])].find((text) => !previous.includes(text));
    return added && (this.fragments.peek(added) ?? this.lines.peek(added));
  }
}
