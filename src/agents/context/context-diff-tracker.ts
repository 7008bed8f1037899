import type { HiveState } from '../../protocol/state.ts';
import { quoteIfNeeded } from './quote.ts';
import { QUOTING_NOTICE, renderContext, renderSections, SHORT_TEXT_CHARS } from './render.ts';
import { buildSections, type Section } from './sections.ts';

/** Tracks the context lines sent to one session, so that each is sent once. */
export class ContextDiffTracker {
  readonly #sentLines = new Map<string, ReadonlySet<string>>();

  /** Renders the complete context, for a model that has received none. */
  renderFull(state: HiveState): string {
    for (const { title, lines } of buildSections(state, SHORT_TEXT_CHARS))
      this.#sentLines.set(title, new Set(lines));
    return renderContext(state);
  }

  renderDiff(state: HiveState, { urgentOnly }: { urgentOnly: boolean }): string | undefined {
    if (this.#sentLines.size === 0) return this.renderFull(state);
    const sections = buildSections(state, SHORT_TEXT_CHARS).filter(({ urgent }) => urgent || !urgentOnly);
    const lines = renderSections(sections.flatMap((section) => this.#diffSection(section)));
    if (lines.length === 0) return undefined;
    return [`# Hive: updates for ${quoteIfNeeded(state.you)}`, QUOTING_NOTICE, ...lines].join('\n');
  }

  #diffSection(section: Section): Section[] {
    const sentLines = this.#sentLines.get(section.title) ?? new Set();
    const currentLines = new Set(section.lines);
    this.#sentLines.set(section.title, currentLines);
    const added = { ...section, lines: section.lines.filter((line) => !sentLines.has(line)) };
    if (!section.endedTitle) return [added];
    return [
      {
        title: section.endedTitle,
        lines: [...sentLines].filter((line) => !currentLines.has(line)),
        maxChars: 450,
      },
      added,
    ];
  }
}
