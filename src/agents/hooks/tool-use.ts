import { findNonEmptyString, asObject, parseJson } from './payload.ts';

/** The file accesses of a tool call. Paths are unresolved, as sent by the client. */
export interface ToolUse {
  readonly reads: readonly string[];
  readonly writes: readonly string[];
  /** The subset of `writes` whose entire content is replaced. */
  readonly overwrites: readonly string[];
  readonly command?: string;
}

const READ_TOOL_PATTERN = /^(read|read_file|view|pre_read_code)$/i;
const WRITE_TOOL_PATTERN =
  /^(write|write_file|create|edit|multiedit|notebookedit|replace|delete|(pre|post)_write_code)$/i;
const SHELL_TOOL_PATTERN = /^(bash|shell|exec|run_shell_command|post_run_command)$/i;
const PATCH_HEADER = /^[ \t]*\*\*\* (Add File|Update File|Delete File|Move to): ([^\n]*)/;
const NO_FILE_ACCESS: ToolUse = { reads: [], writes: [], overwrites: [] };

export function parseToolUse(tool: string, rawInput: unknown): ToolUse {
  const input = asObject(typeof rawInput === 'string' ? parseJson(rawInput) : rawInput);
  const text = findNonEmptyString(
    input.command,
    input.command_line,
    input.patchText,
    input.patch,
    input.input,
    rawInput,
  );
  if (tool === 'apply_patch') return parsePatch(text ?? '');
  if (SHELL_TOOL_PATTERN.test(tool)) return { ...NO_FILE_ACCESS, command: text };

  const path = findNonEmptyString(input.file_path, input.filePath, input.notebook_path, input.path);
  if (path === undefined) return NO_FILE_ACCESS;
  if (READ_TOOL_PATTERN.test(tool)) return { ...NO_FILE_ACCESS, reads: [path] };
  if (!WRITE_TOOL_PATTERN.test(tool)) return NO_FILE_ACCESS;
  const replacesWholeFile = [input.content, input.contents, input.file_text].some(
    (value) => typeof value === 'string',
  );
  return { reads: [], writes: [path], overwrites: replacesWholeFile ? [path] : [] };
}

/** Parses Codex's patch format. Inside an update, a line that starts with a space is context, not a header. */
function parsePatch(patch: string): ToolUse {
  const writes = new Set<string>();
  const overwrites = new Set<string>();
  let inUpdate = false;
  for (const line of patch.split('\n')) {
    if (inUpdate && line.startsWith(' ')) continue;
    const [, action, rest = ''] = PATCH_HEADER.exec(line) ?? [];
    const path = rest.trim();
    if (path === '') continue;
    inUpdate = action === 'Update File' || action === 'Move to';
    writes.add(path);
    if (action === 'Add File') overwrites.add(path);
  }
  return { reads: [], writes: [...writes], overwrites: [...overwrites] };
}
