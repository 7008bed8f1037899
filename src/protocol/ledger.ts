import escapeRegExp from 'escape-string-regexp';
import { z } from 'zod';
import { MAX_TEXT_CHARS } from '../core/limits.ts';
import { claimPath, commitId, count, filePath, holder, name, text, version } from './values.ts';

/** A `before` of null means the version at `path` in the event's `base` commit. */
const fileChange = z.object({ path: filePath, before: version.nullable(), after: version });
export type FileChange = z.infer<typeof fileChange>;

const ledgerKind = z.enum([
  'save',
  'commit',
  'refusal',
  'merge',
  'overwrite',
  'conflict',
  'resolve',
  'undo',
  'rewrite',
  'withheld',
  'claim',
  'release',
  'note',
  'question',
  'decision',
  'withdrawal',
  'machine',
  'push',
  'purge',
  'problem',
]);
export type LedgerKind = z.infer<typeof ledgerKind>;

export const ledgerEvent = holder.extend({
  /** Short and random. `hive undo` takes it. */
  id: name,
  at: count,
  kind: ledgerKind,
  /** One line, displayed after the actor's name. May contain user input, so render it as plain text. */
  text,
  /** The affected paths, truncated. */
  paths: z.array(claimPath).max(100),
  /** The other party: the holder in a refusal, or whose change was merged, overwritten or dropped. */
  other: holder.optional(),
  /** Present when the event can be undone. */
  changes: z.array(fileChange).optional(),
  base: commitId.optional(),
  commit: commitId.optional(),
  /** The intent of the claim under which it happened. */
  intent: text.optional(),
  /** In a withdrawal, the id of the withdrawn decision or question. */
  withdraws: name.optional(),
  /** In an undo, the ids of the reverted events. */
  undoes: z.array(name).optional(),
  /** In a purge, the id of the event whose free text is erased. */
  purgesEvent: name.optional(),
});
export type LedgerEvent = z.infer<typeof ledgerEvent>;

/** Decisions and questions are open until withdrawn or purged. Returns the id added or removed, if any. */
export function updateOpenNotes(openNotes: Map<string, LedgerEvent>, event: LedgerEvent): string | undefined {
  const { id, kind } = event;
  if (kind === 'withdrawal' || kind === 'purge') {
    const closedId = kind === 'purge' ? event.purgesEvent : event.withdraws;
    return closedId && openNotes.delete(closedId) ? closedId : undefined;
  }
  if (kind !== 'decision' && kind !== 'question') return undefined;
  openNotes.set(id, event);
  return id;
}

export const PURGED_TEXT = '[purged]';

/** Returns the parts of `event` that a user or an agent wrote, longest first, since one may contain another. */
export function listFreeTexts({ intent, kind, text }: LedgerEvent): string[] {
  if (kind !== 'commit') return [intent || text];
  const subject = text.replace(/^committed [0-9a-f]+: /, '');
  return [...new Set([subject, intent || subject])].sort((a, b) => b.length - a.length);
}

/** Replaces `freeText` in `value`, verbatim or JSON-escaped, with `PURGED_TEXT`. Idempotent. */
export function eraseSubstring(value: string, freeText: string): string {
  if (freeText === '' || freeText === PURGED_TEXT) return value;
  const escapedText = JSON.stringify(freeText).slice(1, -1);
  if (!value.includes(freeText) && !value.includes(escapedText)) return value;
  // Existing markers match too, so that a `freeText` such as "urge" is not replaced inside them.
  const patterns = [escapedText, freeText, PURGED_TEXT].sort((a, b) => b.length - a.length).map(escapeRegExp);
  // The marker may be longer than `freeText`, and peers reject text that exceeds the limit.
  return value.replace(new RegExp(patterns.join('|'), 'g'), PURGED_TEXT).slice(0, MAX_TEXT_CHARS);
}

/** Erases `freeText` from `event.text` and `event.intent`. Returns `event` itself if neither changes. */
export function eraseFreeText(event: LedgerEvent, freeText: string): LedgerEvent {
  const text = eraseSubstring(event.text, freeText);
  const intent = event.intent && eraseSubstring(event.intent, freeText);
  if (text === event.text && intent === event.intent) return event;
  return { ...event, text, ...(intent !== undefined && { intent }) };
}
