import type { HookEvent } from '../../protocol/agent-ops.ts';
import type { Payload } from './payload.ts';

/** The hook's stdout, stderr and exit code. */
export interface HookOutput {
  readonly json?: object;
  readonly stderr?: string;
  readonly code?: number;
}

export interface Dialect {
  /** Keyed by the client's event names. `hive setup` subscribes to these. */
  readonly events: Readonly<Record<string, HookEvent>>;
  /** The events at which the client can inject text into the model's context. */
  readonly contextEvents: readonly HookEvent[];
  formatDenial(reason: string): HookOutput;
  formatContext(
    text: string,
    call: { name: string; event: HookEvent; error: string | undefined },
  ): HookOutput;
}

const CODEX_EVENTS = {
  SessionStart: 'start',
  UserPromptSubmit: 'turn',
  PreToolUse: 'before',
  PostToolUse: 'after',
  Stop: 'stop',
  SessionEnd: 'end',
} as const;

const claude: Dialect = {
  events: { ...CODEX_EVENTS, PostToolUseFailure: 'failed' },
  contextEvents: ['start', 'turn', 'before', 'after', 'failed'],
  formatDenial: (reason) => ({
    json: {
      hookSpecificOutput: {
        hookEventName: 'PreToolUse',
        permissionDecision: 'deny',
        permissionDecisionReason: reason,
      },
    },
  }),
  formatContext: (text, { name }) => ({
    json: { hookSpecificOutput: { hookEventName: name, additionalContext: text } },
  }),
};

const gemini: Dialect = {
  events: {
    SessionStart: 'start',
    BeforeAgent: 'turn',
    BeforeTool: 'before',
    AfterTool: 'after',
    AfterAgent: 'stop',
    SessionEnd: 'end',
  },
  contextEvents: ['start', 'turn', 'after', 'failed'],
  formatDenial: (reason) => ({ json: { decision: 'deny', reason } }),
  // Gemini drops additional context after a failed tool, but lets a denial replace the error.
  formatContext: (text, call) =>
    call.event === 'failed'
      ? gemini.formatDenial(`${call.error ?? ''}\n${text}`)
      : claude.formatContext(text, call),
};

const copilot: Dialect = {
  events: {
    sessionStart: 'start',
    preToolUse: 'before',
    postToolUse: 'after',
    agentStop: 'stop',
    sessionEnd: 'end',
  },
  contextEvents: ['start', 'after'],
  formatDenial: (reason) => ({ json: { permissionDecision: 'deny', permissionDecisionReason: reason } }),
  formatContext: (text) => ({ json: { additionalContext: text } }),
};

export const DIALECTS = {
  claude,
  gemini,
  copilot,
  codex: { ...claude, events: CODEX_EVENTS },
  devin: {
    ...claude,
    events: CODEX_EVENTS,
    contextEvents: ['start', 'turn', 'after'],
    formatDenial: (reason) => ({ json: { decision: 'block', reason } }),
  },
  cursor: {
    events: {
      sessionStart: 'start',
      preToolUse: 'before',
      postToolUse: 'after',
      stop: 'stop',
      sessionEnd: 'end',
    },
    contextEvents: ['start', 'after'],
    formatDenial: (reason) => ({ json: { permission: 'deny', agent_message: reason, user_message: reason } }),
    formatContext: (text) => ({ json: { additional_context: text } }),
  },
  windsurf: {
    events: {
      pre_read_code: 'before',
      pre_write_code: 'before',
      post_write_code: 'after',
      post_cascade_response: 'stop',
    },
    contextEvents: [],
    formatDenial: (reason) => ({ stderr: reason, code: 2 }),
    formatContext: () => ({}),
  },
} satisfies Record<string, Dialect>;

/** Several clients also run Claude Code's hooks, so the client is detected from `payload` and `env`. */
export function detectDialect(payload: Payload, name: string, env: NodeJS.ProcessEnv): Dialect {
  if ('agent_action_name' in payload) return DIALECTS.windsurf;
  if ('cursor_version' in payload || 'conversation_id' in payload) return DIALECTS.cursor;
  if (!('hook_event_name' in payload)) return copilot;
  if (/^(Before|After)/.test(name)) return gemini;
  if ('timestamp' in payload && env.COPILOT_CLI && !env.GEMINI_SESSION_ID) return copilot;
  return env.DEVIN_PROJECT_DIR && !('transcript_path' in payload) ? DIALECTS.devin : claude;
}

export function parseEventName(name: string): HookEvent | undefined {
  const entries = Object.values(DIALECTS).flatMap((dialect: Dialect) => Object.entries(dialect.events));
  return entries.find(([eventName]) => eventName === name)?.[1];
}
