import { escapeUnprintable } from '../core/terminal-text.ts';

const ACTOR_TONES = ['actor1', 'actor2', 'actor3', 'actor4'] as const;

export type Tone =
  'plain' | 'muted' | 'strong' | 'accent' | 'success' | 'warning' | 'error' | (typeof ACTOR_TONES)[number];

/** Escaped text with a semantic style. Each front end maps `tone` to a colour. */
export interface Span {
  readonly text: string;
  readonly tone: Tone;
}

export type Line = readonly Span[];

/** Escapes control characters in `text`. All displayed text must pass through this function. */
export function createSpan(text: string, tone: Tone = 'plain'): Span {
  return { text: escapeUnprintable(text), tone };
}

/** The colour depends only on the part of `name` before "@", so it is the same in every pane and on every machine. */
export function formatActor(name: string): Span {
  const checksum = [...name.split('@')[0]!].reduce(
    (total, character) => total + character.codePointAt(0)!,
    0,
  );
  return createSpan(name, ACTOR_TONES[checksum % ACTOR_TONES.length]);
}

export function getPlainText(line: Line): string {
  return line.map(({ text }) => text).join('');
}

/** Joins `parts` with `separator`, skipping `false` entries. */
export function joinSpans(parts: readonly (Span | false)[], separator = ' · '): Line {
  return parts
    .filter((part) => part !== false)
    .flatMap((part, index) => (index === 0 ? [part] : [createSpan(separator, 'muted'), part]));
}
