import { UserError } from '../../core/errors.ts';
import { MAX_TEXT_CHARS } from '../../core/limits.ts';
import type { Path } from '../../core/path.ts';
import {
  eraseFreeText,
  listFreeTexts,
  type LedgerEvent,
  ledgerEvent,
  type LedgerKind,
  updateOpenNotes,
} from '../../protocol/ledger.ts';
import type { LedgerLog } from '../../store/ledger-log.ts';
import type { SyncContext } from '../context/sync-context.ts';
import type { HostMessageOf } from '../host-connection/connection-types.ts';
import type { Egress } from '../privacy/egress.ts';
import { updateMetadata } from '../state/sync-tables.ts';

/** A save's event waits this long, so that it does not compete with the save itself. */
const SAVE_EVENT_DELAY_MS = 50;
const MAX_RECENT_EVENTS = 200;
const MAX_EVENT_PATHS = 20;
/** While offline, older events than these stay in this machine's log only, unless others must act on them. */
const MAX_UNSENT_EVENTS = 10_000;
const REQUIRED_KINDS: readonly LedgerKind[] = ['decision', 'question', 'withdrawal', 'purge'];

export type EventDraft = Omit<LedgerEvent, 'id' | 'at' | 'machine' | 'paths'> & {
  readonly id?: string;
  readonly paths?: readonly Path[];
  /** Paths that `text` names besides `paths`. */
  readonly mentionedPaths?: readonly Path[];
  /** The event would mislead a machine that lacks this one's files. */
  readonly isLocalOnly?: boolean;
};

/** This machine's copy of the ledger. Its own events are written here first, and `Egress` decides what others get. */
export class Ledger {
  recent: LedgerEvent[] = [];
  private outgoing: LedgerEvent[] = [];
  private sendAt = 0;

  constructor(
    private readonly context: SyncContext & { readonly egress: Egress },
    readonly log: LedgerLog,
  ) {}

  async loadRecent(): Promise<void> {
    const events: LedgerEvent[] = [];
    for await (const event of this.log.readNewestFirst())
      if (events.unshift(event) === MAX_RECENT_EVENTS) break;
    this.recent = events;
  }

  append({ mentionedPaths = [], isLocalOnly, paths = [], ...draft }: EventDraft): LedgerEvent {
    const { machineId, clock, createId, egress, tables, host, sendQueue } = this.context;
    const event = {
      ...draft,
      id: draft.id ?? createId(),
      at: clock.now(),
      machine: machineId,
      text: draft.text.slice(0, MAX_TEXT_CHARS),
      paths: paths.slice(0, MAX_EVENT_PATHS),
    };
    this.addToLog([event]);
    const publicEvent = isLocalOnly ? undefined : egress.toPublicEvent(event, [...paths, ...mentionedPaths]);
    if (!publicEvent) return event;
    tables.unsentEvents.set(event.id, publicEvent);
    if (host.connection.isOnline) this.outgoing.push(publicEvent);
    else this.dropOldestUnsent();
    this.sendAt = Math.min(this.sendAt, event.at + (event.kind === 'save' ? SAVE_EVENT_DELAY_MS : 0));
    sendQueue.wake();
    return event;
  }

  /** Shows a lasting failure in status, and logs it once. */
  reportProblem(source: string, actor: string, text: string): void {
    if (this.context.problems.get(source) === text) return;
    this.context.problems.set(source, text);
    this.append({ kind: 'problem', actor, text });
  }

  async findEvent(id: string): Promise<LedgerEvent> {
    for await (const event of this.log.readNewestFirst()) if (event.id === id) return event;
    throw new UserError(`No ledger entry has the ID ${id}. \`hive log\` lists them.`);
  }

  handleSnapshot(openNotes: readonly LedgerEvent[], isNewEpoch: boolean): void {
    const { tables } = this.context;
    if (isNewEpoch) {
      updateMetadata(tables, { ledgerPosition: 0 });
      for (const event of tables.openNotes.values()) tables.unsentEvents.set(event.id, event);
    } else tables.openNotes.clear();
    // The host would close the connection on a malformed event, at every attempt.
    for (const [id, event] of tables.unsentEvents)
      if (!ledgerEvent.safeParse(event).success) tables.unsentEvents.delete(id);
    this.sendAt = 0;
    this.outgoing = [...tables.unsentEvents.values()].sort((a, b) => a.at - b.at);
    for (const event of [...openNotes, ...this.outgoing]) updateOpenNotes(tables.openNotes, event);
  }

  /** Returns other machines' events that are new here. */
  handleEvents({ position, events }: HostMessageOf<'ledger'>): LedgerEvent[] {
    const { tables, machineId } = this.context;
    updateMetadata(tables, { ledgerPosition: position });
    return this.addToLog(
      events.filter((event) => !tables.unsentEvents.delete(event.id) && event.machine !== machineId),
    );
  }

  async sendIfDue(): Promise<void> {
    const { clock, sendQueue } = this.context;
    if (this.sendAt <= clock.now()) await this.send();
    else if (this.outgoing.length > 0) sendQueue.scheduleAfter(this.sendAt - clock.now());
  }

  send(): Promise<void> {
    this.sendAt = Infinity;
    return this.context.egress.sendEvents(this.outgoing.splice(0));
  }

  /** Erases the free text of event `id` wherever this machine stores it. Returns the number of changed events. */
  async eraseText(id: string): Promise<number> {
    const { tables, tableStore } = this.context;
    const event = await this.findEvent(id).catch(() => undefined);
    if (!event) return 0;
    const erase = (other: LedgerEvent): LedgerEvent => listFreeTexts(event).reduce(eraseFreeText, other);
    [this.recent, this.outgoing] = [this.recent.map(erase), this.outgoing.map(erase)];
    for (const table of [tables.unsentEvents, tables.openNotes])
      for (const [key, other] of table) if (erase(other) !== other) table.set(key, erase(other));
    await tableStore.flush();
    return this.log.eraseText(id);
  }

  private dropOldestUnsent(): void {
    const { unsentEvents } = this.context.tables;
    if (unsentEvents.size <= MAX_UNSENT_EVENTS) return;
    const optional = [...unsentEvents.values()].filter(({ kind }) => !REQUIRED_KINDS.includes(kind));
    for (const { id } of optional.sort((a, b) => a.at - b.at).slice(0, MAX_UNSENT_EVENTS / 10))
      unsentEvents.delete(id);
  }

  private addToLog(events: readonly LedgerEvent[]): LedgerEvent[] {
    const added = this.log.append(events);
    for (const event of added) {
      this.recent.push(event);
      updateOpenNotes(this.context.tables.openNotes, event);
    }
    this.recent.splice(0, this.recent.length - MAX_RECENT_EVENTS);
    this.context.notifier.notify();
    return added;
  }
}
