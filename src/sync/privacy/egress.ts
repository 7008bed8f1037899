import pLimit from 'p-limit';
import { MAX_BATCH, MAX_INLINE_BYTES, MAX_TEXT_CHARS } from '../../core/limits.ts';
import type { Path } from '../../core/path.ts';
import { type BlobId, parseVersion, type Version } from '../../core/version.ts';
import type { CommitId } from '../../git/repo.ts';
import type { Holder } from '../../protocol/holder.ts';
import type { LedgerEvent } from '../../protocol/ledger.ts';
import type { HostMessage, MachineMessage, MessageOf } from '../../protocol/messages.ts';
import type { MachineReport } from '../../protocol/values.ts';
import type { SyncContext } from '../context/sync-context.ts';
import type {
  Connect,
  ConnectionListener,
  ConnectionStatus,
  JoinRequest,
} from '../host-connection/connection-types.ts';
import { HostConnection } from '../host-connection/connection.ts';
import { formatPath } from '../model/format.ts';
import type { RepoExport } from '../ports.ts';
import type { ClearedCommit, ClearedMessage, ClearedPath } from './cleared.ts';
import type { Privacy } from './privacy.ts';
import { toPublicEvent } from './public-event.ts';

type OutgoingSave = MessageOf<MachineMessage, 'save'>['saves'][number];
export type RefUpdate = Omit<MessageOf<MachineMessage, 'update-ref'>, 'type' | 'id' | 'to' | 'pack'>;

/** A second connection that carries none of this machine's work. */
export interface Probe extends ConnectionStatus, Pick<HostConnection, 'waitForRoundTrip' | 'stop'> {
  send(message: ClearedMessage): void;
}

/** The only module that sends to a host or pushes. It takes cleared values, or checks them by lookup. */
export class Egress {
  private readonly connection: HostConnection;
  private lastRequestId = 0;
  private readonly eventLimit = pLimit(1);

  constructor(
    private readonly context: SyncContext,
    private readonly privacy: Privacy,
    private readonly repoExport: RepoExport,
    buildJoinRequest: () => JoinRequest,
    listener: ConnectionListener,
  ) {
    this.connection = new HostConnection(
      context.clock,
      () => this.filterJoinRequest(buildJoinRequest()),
      listener,
    );
    context.host.connection = this.connection;
  }

  connect(connect: Connect): void {
    this.connection.start(connect);
  }

  reconnect(): void {
    this.connection.reconnect();
  }

  stop(): void {
    this.connection.stop();
  }

  waitForRoundTrip(): Promise<void> {
    return this.connection.waitForRoundTrip();
  }

  createRequestId(): number {
    return ++this.lastRequestId;
  }

  send(message: ClearedMessage): void {
    this.connection.send(message);
  }

  sendSaves(id: number, saves: readonly OutgoingSave[]): void {
    const cleared = saves.map((save) => {
      const { path, version, base } = save;
      this.assertCleared(path, version);
      return { ...save, base: base !== null && this.privacy.isVersionCleared(path, base) ? base : null };
    });
    this.connection.send({ type: 'save', id, baseSequence: this.context.host.seq, saves: cleared });
  }

  sendBlob(path: Path, version: Version, bytes: Uint8Array): void {
    this.assertCleared(path, version);
    this.connection.send({ type: 'blob', blob: parseVersion(version)!.blob, bytes }, true);
  }

  /** Returns false for a version that only this machine has named, since its hash may be private. */
  requestBlob(source: Holder, blob: BlobId): boolean {
    const isRequested = this.connection.isOnline && source.machine !== this.context.machineId;
    if (isRequested) this.connection.send({ type: 'get-blob', blob });
    return isRequested;
  }

  sendReport(report: MachineReport, branches: string[] | undefined): void {
    this.connection.send({
      type: 'report',
      report: this.filterReport(report),
      ...(branches && { branches }),
    });
  }

  /** Sends a lease's output, or a request about it, in order and with any secret redacted. */
  sendSignal(topic: string, lease: string, payload: string): Promise<void> {
    return this.eventLimit(async () =>
      this.connection.send({
        type: 'signal',
        topic,
        lease,
        bytes: Buffer.from(await this.privacy.redactText(payload)),
      }),
    );
  }

  toPublicEvent(event: LedgerEvent, mentioned: readonly Path[]): LedgerEvent | undefined {
    const { privacy, context } = this;
    return toPublicEvent(event, mentioned, {
      isNameCleared: (path) => privacy.isNameCleared(path),
      isVersionCleared: (path, version) => privacy.isVersionCleared(path, version),
      isFiltered: (path) => context.tables.filteredPaths.has(path),
    });
  }

  /** Sends the results of `toPublicEvent`, in order, with any secret in their text redacted. */
  sendEvents(events: readonly LedgerEvent[], probe?: Probe): Promise<void> {
    const connection = probe instanceof HostConnection ? probe : this.connection;
    const redact = async (text: string): Promise<string> =>
      (await this.privacy.redactText(text)).slice(0, MAX_TEXT_CHARS);
    return this.eventLimit(async () => {
      const batch: LedgerEvent[] = [];
      const flush = (): void =>
        void (batch.length > 0 && connection.send({ type: 'record', events: batch.splice(0) }));
      for (const event of events) {
        // The host knows the saves before it erases them, and has erased them before it acknowledges the event.
        if (event.kind === 'purge' && event.paths.length > 0) {
          flush();
          connection.send({ type: 'purge', path: event.paths[0]! });
        }
        const redacted = {
          ...event,
          text: await redact(event.text),
          ...(event.intent && { intent: await redact(event.intent) }),
        };
        if (batch.push(redacted) === MAX_BATCH) flush();
      }
      flush();
    });
  }

  /** Returns null if the pack would exceed `MAX_PACK_BYTES`. */
  createPack(to: ClearedCommit, from: CommitId): Promise<Uint8Array | null> {
    return this.repoExport.pack(to, [from], from);
  }

  /** The paths that a cleared commit changes are cleared with it. */
  clearCommitPaths(_commit: ClearedCommit, paths: readonly Path[]): ClearedPath[] {
    return [...paths] as ClearedPath[];
  }

  /** A `to` of `'unchanged'` only removes overlay entries. An unshared host is this process, and gets no content. */
  sendRefUpdate(
    id: number,
    to: ClearedCommit | 'unchanged' | { unshared: CommitId | null },
    update: RefUpdate,
    pack?: Uint8Array,
  ): void {
    if (typeof to === 'object' && this.context.host.isShared)
      throw new Error(`Commit ${to.unshared} was not cleared for a shared host`);
    const target = to === 'unchanged' ? update.from : typeof to === 'object' ? to.unshared : to;
    this.connection.send(
      { type: 'update-ref', id, to: target, ...update, pack },
      (pack?.length ?? 0) > MAX_INLINE_BYTES,
    );
  }

  /** Replies to a `fetch` of `want`. Without `commit`, the reply is empty. */
  async sendPacks(
    want: CommitId,
    haves: readonly CommitId[],
    commit: ClearedCommit | undefined,
  ): Promise<void> {
    const pack = commit && (await this.repoExport.pack(commit, haves));
    this.connection.send({ type: 'packs', want, packs: pack ? [pack] : [] }, true);
  }

  push(branch: string, commit: ClearedCommit<'remote'>): ReturnType<RepoExport['push']> {
    return this.repoExport.push(branch, commit);
  }

  openProbe(connect: Connect, joinRequest: JoinRequest, onMessage: (message: HostMessage) => void): Probe {
    const { clock, notifier } = this.context;
    const report = { ...joinRequest.report, actors: [], dirty: [], dirtyCount: 0 };
    const probe = new HostConnection(
      clock,
      () => ({ ...joinRequest, report, locks: [], claims: [], ledger: null }),
      {
        onMessage(message) {
          // Otherwise the machine that asked would wait for minutes.
          if (message.type === 'fetch') probe.send({ type: 'packs', want: message.want, packs: [] });
          onMessage(message);
          notifier.notify();
        },
        onDisconnect: () => notifier.notify(),
      },
    );
    probe.start(connect);
    return probe;
  }

  private assertCleared(path: Path, version: Version): void {
    if (!this.privacy.isVersionCleared(path, version))
      throw new Error(`Version ${version} of ${formatPath(path)} was not cleared`);
  }

  private filterJoinRequest(request: JoinRequest): JoinRequest {
    const locks = request.locks.filter(({ path }) => !this.privacy.isPathPrivate(path));
    return { ...request, locks, report: this.filterReport(request.report) };
  }

  private filterReport(report: MachineReport): MachineReport {
    return {
      ...report,
      dirty: report.dirty.filter(({ path, version }) => this.privacy.isVersionCleared(path, version)),
    };
  }
}
