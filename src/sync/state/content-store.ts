import { LRUCache } from 'lru-cache';
import { MAX_BATCH, MAX_FILE_BYTES, MAX_READ_BYTES, MIB } from '../../core/limits.ts';
import type { Path } from '../../core/path.ts';
import { ABSENT_SNAPSHOT, createSnapshot, type Snapshot } from '../../core/snapshot.ts';
import { type BlobId, type Content, parseVersion, type Version } from '../../core/version.ts';
import type { CommitId } from '../../git/repo.ts';
import type { BlobStore } from '../../store/blobs.ts';
import type { SyncPorts } from '../ports.ts';

const CACHE_BYTES = 32 * MIB;
/** The memory that a cache entry takes besides its content. */
const ENTRY_OVERHEAD_BYTES = 1024;
/** Long enough for a save to be scanned, sent and committed. */
const CACHE_TTL_MS = 15_000;

export function collectBlobIds(versions: Iterable<Version | null>): Set<BlobId> {
  return new Set([...versions].flatMap((version) => (version && parseVersion(version)?.blob) || []));
}

/** The content of versions on this machine: in memory, in the store or in Git. */
export class ContentStore {
  /** `written` is missing for content that has not passed the scan, which stays out of the store. */
  private readonly cache = new LRUCache<
    BlobId,
    { readonly bytes: Uint8Array; readonly written?: Promise<void> }
  >({
    maxSize: CACHE_BYTES,
    maxEntrySize: CACHE_BYTES / 8,
    ttl: CACHE_TTL_MS,
    sizeCalculation: ({ bytes }) => bytes.length + ENTRY_OVERHEAD_BYTES,
  });
  /** Gives a filter the content that it needs to check these paths out. */
  prepareFilters: (paths: readonly Path[]) => Promise<void> = () => Promise.resolve();

  constructor(
    readonly blobs: BlobStore,
    private readonly ports: Pick<SyncPorts, 'repo' | 'files'>,
    private readonly purgedBlobs: Map<BlobId, true>,
    private readonly onStoreError: (error: unknown) => void,
  ) {}

  /** Keeps content in memory only, until it is scanned. */
  hold({ version, content }: Snapshot): void {
    const blob = parseVersion(version)?.blob;
    if (blob && content && !this.cache.has(blob)) this.addToCache(blob, content.bytes);
  }

  /** Resolves once the content is on disk. It can be loaded at once. Purged content is not stored again. */
  store({ version, content }: Snapshot): Promise<void> {
    const blob = parseVersion(version)?.blob;
    return blob && content && !this.purgedBlobs.has(blob)
      ? this.storeBlob(blob, content.bytes)
      : Promise.resolve();
  }

  /** Stores a new save, even if the same content was purged: it has to be sent. */
  storeSave(snapshot: Snapshot): void {
    this.purgedBlobs.delete(parseVersion(snapshot.version)?.blob ?? '');
    void this.store(snapshot);
  }

  storeBlob(blob: BlobId, bytes: Uint8Array): Promise<void> {
    const cachedWrite = this.cache.get(blob)?.written;
    if (cachedWrite) return cachedWrite;
    const written = this.blobs.put(blob, bytes);
    this.addToCache(blob, bytes, written);
    written.catch((error: unknown) => {
      this.addToCache(blob, bytes);
      this.onStoreError(error);
    });
    return written;
  }

  /** Returns null for ABSENT, and undefined if this machine lacks the content. */
  async load(version: Version): Promise<Content | null | undefined> {
    const parts = parseVersion(version);
    if (!parts) return null;
    const bytes = this.cache.get(parts.blob)?.bytes ?? (await this.blobs.get(parts.blob));
    return bytes && { mode: parts.mode, bytes };
  }

  /** As `load`, but the file at `path` serves too if it has exactly this version. */
  async loadSave(path: Path, version: Version): Promise<Content | null | undefined> {
    const stored = await this.load(version);
    if (stored !== undefined) return stored;
    const onDisk = await this.readUnlessTooLarge(path);
    return onDisk?.version === version ? onDisk.content : undefined;
  }

  /** A null `version` stands for the version in `head`. */
  async loadBase(
    path: Path,
    version: Version | null,
    head: CommitId | null,
  ): Promise<Content | null | undefined> {
    return version === null ? (await this.loadCommitted(head, [path]))[0]!.content : this.load(version);
  }

  async loadCommitted(
    commit: CommitId | null,
    paths: readonly Path[],
    maxBytes?: number,
  ): Promise<Snapshot[]> {
    if (commit === null || paths.length === 0) return paths.map(() => ABSENT_SNAPSHOT);
    const { repo } = this.ports;
    const contents = await repo.checkout(commit, paths, maxBytes).catch(async () => {
      await this.prepareFilters(paths);
      return repo.checkout(commit, paths, maxBytes);
    });
    return contents.map(createSnapshot);
  }

  /** As `loadCommitted`, for any number of files of any size. */
  async *loadCommittedBatches(
    commit: CommitId | null,
    paths: readonly Path[],
  ): AsyncGenerator<Map<Path, Snapshot>> {
    for (let offset = 0, count = MAX_BATCH; offset < paths.length;) {
      const batch = await this.loadCommitted(commit, paths.slice(offset, offset + count), MAX_READ_BYTES);
      yield new Map(batch.map((snapshot, index) => [paths[offset + index]!, snapshot]));
      offset += batch.length;
      count = Math.min(2 * batch.length, MAX_BATCH);
    }
  }

  /** Returns the version of `path` in `commit`, and stores its content for a merge. */
  async storeCommitted(commit: CommitId | null, path: Path): Promise<Version> {
    const [snapshot] = await this.loadCommitted(commit, [path]);
    void this.store(snapshot!);
    return snapshot!.version;
  }

  /** Returns undefined for a file over `MAX_FILE_BYTES`. */
  async readUnlessTooLarge(path: Path): Promise<Snapshot | undefined> {
    const { files } = this.ports;
    return ((await files.stat(path))?.size ?? 0) > MAX_FILE_BYTES ? undefined : files.read(path);
  }

  /** Erases all content but `retained` from the disk. */
  async eraseAllExcept(retained: ReadonlySet<BlobId>): Promise<void> {
    this.cache.clear();
    await this.blobs.prune(retained, 0);
    await this.blobs.compact();
  }

  evictExpired(): void {
    this.cache.purgeStale();
  }

  private addToCache(blob: BlobId, bytes: Uint8Array, written?: Promise<void>): void {
    if (bytes.length > this.cache.maxEntrySize) return;
    // A view would keep its whole underlying buffer alive.
    const copy = bytes.length < bytes.buffer.byteLength ? Buffer.from(new Uint8Array(bytes).buffer) : bytes;
    this.cache.set(blob, { bytes: copy, ...(written && { written }) });
  }
}
