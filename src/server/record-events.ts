import { eraseFreeText, listFreeTexts, type LedgerEvent } from '../protocol/ledger.ts';
import type { HostContext } from './host-context.ts';
import type { Session } from './session.ts';

/** Appends `events` to the ledger. Returns a promise only if one of them purges another event's text. */
export function recordEvents(
  context: HostContext,
  session: Session,
  events: LedgerEvent[],
): Promise<void> | void {
  const purgedIds = events.flatMap(({ kind, purgesEvent }) => (kind === 'purge' && purgesEvent) || []);
  if (purgedIds.length === 0) return eraseAndRecord(context, session, events);
  return purgeAndRecord(context, session, events, purgedIds);
}

/** A purge in progress has already scanned the ledger, so its texts are erased from `events` here. */
function eraseAndRecord(
  { ledger, textsBeingPurged }: HostContext,
  session: Session,
  events: LedgerEvent[],
): void {
  const texts = [...textsBeingPurged].flat();
  ledger.record(
    session,
    events.map((event) => texts.reduce(eraseFreeText, event)),
  );
}

/** Records `events` last, so that the sender resends them if the host stops during the purge. */
async function purgeAndRecord(
  context: HostContext,
  session: Session,
  events: LedgerEvent[],
  purgedIds: readonly string[],
): Promise<void> {
  const { ledger, branches, packCache, store, textsBeingPurged } = context;
  const texts: string[] = [];
  for (const id of purgedIds) {
    const event = (await ledger.findEvent(id)) ?? events.find((other) => other.id === id);
    if (event) texts.push(...listFreeTexts(event));
  }
  textsBeingPurged.add(texts);
  try {
    for (const text of texts) {
      // Claims first: after the ledger is rewritten, a retry can no longer determine `text`.
      for (const branch of branches.values()) branch.locks.eraseIntent(text);
      await ledger.replaceText(text);
    }
    // Any pack may contain the text in a commit message, and machines can serve the same commits.
    await packCache.blobs.clear();
    await store.compact();
    eraseAndRecord(context, session, events);
  } finally {
    textsBeingPurged.delete(texts);
  }
}
