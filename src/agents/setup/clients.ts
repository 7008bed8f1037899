import { UserError } from '../../core/errors.ts';
import type { HookEvent } from '../../protocol/agent-ops.ts';
import { DIALECTS, type Dialect } from '../hooks/dialects.ts';
import {
  createHookListsEdit,
  createMarkedSectionEdit,
  createMcpServerEdit,
  createWholeFileEdit,
  type ConfigEdit,
} from './edits.ts';
import { createInstructionsEdit } from './instructions.ts';
import { OPENCODE_PLUGIN } from './opencode-plugin.ts';

export interface Client {
  readonly title: string;
  /** The client is detected if one of `programs` is on the PATH, or one of `directories` exists. */
  readonly programs: readonly string[];
  readonly directories: readonly string[];
  readonly edits: readonly ConfigEdit[];
  /** The step that the user must perform after setup. */
  readonly manualStep?: string;
}

/**
 * Always exits 0: settings are shared with users who lack Hive, and some clients block a tool if its hook
 * fails.
 */
const buildHookCommand = (argument = ''): string => `hive hook ${argument}2>/dev/null || true`;
const SERVER = { command: 'hive', args: ['mcp'] };
const STDIO_SERVER = { type: 'stdio', ...SERVER };
const TIMEOUT_SECONDS = 10;

function mapEvents(
  dialect: Dialect,
  createEntry: (name: string, event: HookEvent) => object,
): Record<string, object> {
  return Object.fromEntries(
    Object.entries(dialect.events).map(([name, event]) => [name, createEntry(name, event)]),
  );
}

function buildMatcher(event: HookEvent, tools: string): { matcher?: string } {
  return ['before', 'after', 'failed'].includes(event) ? { matcher: tools } : {};
}

/** Claude Code's hook format, which several other clients also use. */
function createHookGroupsEdit(
  file: string,
  dialect: Dialect,
  tools: string,
  getTimeout: (event: HookEvent) => number,
): ConfigEdit {
  const entries = mapEvents(dialect, (_, event) => ({
    ...buildMatcher(event, tools),
    hooks: [{ type: 'command', command: buildHookCommand(), timeout: getTimeout(event) }],
  }));
  return createHookListsEdit(file, entries);
}

/** TOML forbids redefining a table and extending an inline table. */
function buildCodexServerTable(otherText: string): string | undefined {
  if (/^\s*\[?\s*mcp_servers\s*\.\s*["']?hive\b(?!-)|^\s*hive\s*=\s*\{/m.test(otherText)) return undefined;
  if (/^\s*mcp_servers\s*=/m.test(otherText)) throw new UserError('"mcp_servers" is an inline table');
  return '[mcp_servers.hive]\ncommand = "hive"\nargs = ["mcp"]';
}

export const CLIENTS: Record<string, Client> = {
  claude: {
    title: 'Claude Code',
    programs: ['claude'],
    directories: ['.claude', '~/.claude'],
    edits: [
      createHookGroupsEdit(
        '.claude/settings.json',
        DIALECTS.claude,
        'Read|Edit|MultiEdit|Write|NotebookEdit|Bash',
        () => TIMEOUT_SECONDS,
      ),
      createMcpServerEdit('.mcp.json', STDIO_SERVER),
      createInstructionsEdit('CLAUDE.md'),
    ],
    manualStep: 'trust the directory, and approve the "hive" MCP server when asked',
  },
  gemini: {
    title: 'Gemini CLI',
    programs: ['gemini'],
    directories: ['.gemini', '~/.gemini'],
    edits: [
      createHookGroupsEdit(
        '.gemini/settings.json',
        DIALECTS.gemini,
        '^(read_file|write_file|replace|run_shell_command)$',
        () => TIMEOUT_SECONDS * 1000,
      ),
      createMcpServerEdit('.gemini/settings.json', SERVER),
    ],
    manualStep: 'trust the directory',
  },
  codex: {
    title: 'Codex',
    programs: ['codex'],
    directories: ['.codex', '~/.codex'],
    edits: [
      createHookGroupsEdit('.codex/hooks.json', DIALECTS.codex, 'apply_patch|Bash', (event) =>
        event === 'end' ? 3 : TIMEOUT_SECONDS,
      ),
      createMarkedSectionEdit(
        '.codex/config.toml',
        'MCP server',
        ['# hive:begin (managed by "hive setup")', '# hive:end'],
        buildCodexServerTable,
      ),
    ],
    manualStep: 'trust the directory, and approve the hooks in /hooks; until then it skips them silently',
  },
  copilot: {
    title: 'Copilot CLI',
    programs: ['copilot'],
    directories: ['~/.copilot', '.github/copilot', '.github/copilot-instructions.md'],
    edits: [
      createHookListsEdit(
        '.github/hooks/hive.json',
        mapEvents(DIALECTS.copilot, (name, event) => ({
          type: 'command',
          bash: buildHookCommand(`${name} `),
          ...buildMatcher(event, 'view|edit|create|apply_patch|bash'),
          timeoutSec: TIMEOUT_SECONDS,
        })),
        { version: 1 },
      ),
      createMcpServerEdit('.github/mcp.json', { ...STDIO_SERVER, tools: ['*'] }),
      createInstructionsEdit('.github/copilot-instructions.md'),
    ],
    manualStep: 'trust the directory',
  },
  cursor: {
    title: 'Cursor',
    programs: ['cursor', 'cursor-agent'],
    directories: ['.cursor', '~/.cursor'],
    edits: [
      createHookListsEdit(
        '.cursor/hooks.json',
        mapEvents(DIALECTS.cursor, (_, event) => ({
          command: buildHookCommand(),
          ...buildMatcher(event, 'Read|Write|Delete|Shell'),
          timeout: TIMEOUT_SECONDS,
        })),
        { version: 1 },
      ),
      createMcpServerEdit('.cursor/mcp.json', { ...STDIO_SERVER, args: ['mcp', '-C', '${workspaceFolder}'] }),
    ],
  },
  windsurf: {
    title: 'Windsurf',
    programs: ['windsurf', 'devin'],
    directories: ['.windsurf', '.devin', '~/.codeium/windsurf', '~/.config/devin'],
    edits: [
      // Cascade denies only by exit code 2, which `|| true` would hide.
      createHookListsEdit(
        '.windsurf/hooks.json',
        mapEvents(DIALECTS.windsurf, () => ({ command: '! command -v hive >/dev/null || hive hook' })),
      ),
      createMcpServerEdit('~/.codeium/windsurf/mcp_config.json', SERVER),
      createHookGroupsEdit(
        '.devin/config.json',
        DIALECTS.devin,
        'read|write|edit|apply_patch|exec',
        () => TIMEOUT_SECONDS,
      ),
      createMcpServerEdit('.devin/mcp_config.json', SERVER),
    ],
  },
  opencode: {
    title: 'OpenCode',
    programs: ['opencode'],
    directories: ['.opencode', '~/.config/opencode'],
    edits: [
      createWholeFileEdit('.opencode/plugins/hive.js', 'hooks', OPENCODE_PLUGIN),
      createMcpServerEdit('opencode.json', { type: 'local', command: ['hive', 'mcp'] }, 'mcp'),
    ],
  },
};

/** Nearly every agent reads AGENTS.md, including those not in CLIENTS. */
export const COMMON_EDITS: readonly ConfigEdit[] = [createInstructionsEdit('AGENTS.md')];
