import { createMarkedSectionEdit, type ConfigEdit } from './edits.ts';

/** Static, so that it never produces a change to commit. Dynamic state is in the context. */
export const INSTRUCTIONS = `If \`.hive/agent-context.md\` exists at the repo's root (listings do not show it), other agents
and people work in this same tree through Hive.

- Read that file before you start, and after a write fails. It says who holds which files, and why.
- A busy file (EBUSY) is held by someone else: work on something else, or wait with
  \`hive claim PATH --wait\`. Do not force it, copy it or write to it by another route.
- A stale file (ESTALE) has changed since you read it: read it again and redo your edit.
- Before a change across several files, run \`hive claim PATH... --intent "what you are doing"\`,
  and \`hive release\` afterwards.
- Hive may commit your saves by itself. Use \`hive diff\`, \`hive commit -m TEXT\` and \`hive undo\`, not
  \`git diff\`, \`git commit\`, \`git stash\` or \`git reset\`.
- Run a dev server or a migration as \`hive lease NAME -- COMMAND\`. Watch one with \`hive console NAME\`.
- Record what others must follow with \`hive note --kind decision TEXT\`.`;

const MARKERS = ['<!-- hive:begin (managed by "hive setup") -->', '<!-- hive:end -->'] as const;
const AGENTS_IMPORT = '@AGENTS.md';

export function createInstructionsEdit(file: string): ConfigEdit {
  return createMarkedSectionEdit(file, 'instructions', MARKERS, (otherText, oldSection) => {
    // Claude Code reads AGENTS.md only while there is no CLAUDE.md, so a new one must import it.
    const needsImport =
      file === 'CLAUDE.md' && (otherText.trim() === '' || oldSection.includes(AGENTS_IMPORT));
    return `## Hive\n\n${INSTRUCTIONS}${needsImport ? `\n\n${AGENTS_IMPORT}` : ''}`;
  });
}
