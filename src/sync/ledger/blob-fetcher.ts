import type { Path } from '../../core/path.ts';
import { type BlobId, computeBlobId, type Content, parseVersion, type Version } from '../../core/version.ts';
import type { Holder } from '../../protocol/holder.ts';
import type { SyncContext } from '../context/sync-context.ts';
import type { Egress } from '../privacy/egress.ts';
import type { Ledger } from './ledger.ts';

const REQUEST_TIMEOUT_MS = 30_000;

/** Gets the content that overlay entries and ledger events name from the host. */
export class BlobFetcher {
  private readonly requests = new Map<
    BlobId,
    { readonly finished: Promise<void>; readonly finish: () => void }
  >();

  constructor(private readonly context: SyncContext & { readonly egress: Egress; readonly ledger: Ledger }) {}

  /** `source` is the entry or event that names `version`. Returns undefined if neither side has the content. */
  async fetch(source: Holder, version: Version): Promise<Content | null | undefined> {
    const { contents } = this.context;
    const stored = await contents.load(version);
    if (stored !== undefined) return stored;
    await this.request(source, parseVersion(version)!.blob);
    return contents.load(version);
  }

  handleBlob(blob: BlobId, bytes: Uint8Array | undefined): void {
    if (bytes && computeBlobId(bytes) === blob) void this.context.contents.storeBlob(blob, bytes);
    this.requests.get(blob)?.finish();
  }

  handleDisconnect(): void {
    for (const { finish } of this.requests.values()) finish();
  }

  /** A peer's commit holds only a pointer to a Git LFS file. The content travelled as a save, and the filter needs it. */
  async feedFilters(paths: readonly Path[]): Promise<void> {
    const { ledger, repo } = this.context;
    const remaining = new Set(paths);
    for await (const event of ledger.log.readNewestFirst()) {
      for (const { path, after } of event.changes ?? []) {
        const content = remaining.has(path) && (await this.fetch(event, after));
        if (content) await repo.runCleanFilter(path, content.bytes);
        if (event.kind === 'commit') remaining.delete(path);
      }
      if (remaining.size === 0) return;
    }
  }

  private request(source: Holder, blob: BlobId): Promise<void> | undefined {
    const { egress, clock } = this.context;
    if (this.requests.has(blob) || !egress.requestBlob(source, blob))
      return this.requests.get(blob)?.finished;
    let finish!: () => void;
    const finished = new Promise<void>((resolve) => {
      const cancelTimeout = clock.after(REQUEST_TIMEOUT_MS, () => finish());
      finish = () => {
        cancelTimeout();
        this.requests.delete(blob);
        resolve();
      };
    });
    this.requests.set(blob, { finished, finish });
    return finished;
  }
}
