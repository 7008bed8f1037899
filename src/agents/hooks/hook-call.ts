import type { HookEvent } from '../../protocol/agent-ops.ts';
import { detectDialect, parseEventName, type Dialect } from './dialects.ts';
import { findNonEmptyString, asObject, parseJson } from './payload.ts';
import { parseToolUse, type ToolUse } from './tool-use.ts';

export interface HookCall extends ToolUse {
  readonly dialect: Dialect;
  /** The client's name for the event. */
  readonly name: string;
  readonly event: HookEvent;
  readonly session: string | undefined;
  readonly directory: string | undefined;
  readonly error: string | undefined;
}

/** Returns undefined for an unknown event. Copilot's payload has no event name, so it is passed in `argv`. */
export function parseHookCall(
  input: string,
  argv: readonly string[],
  env: NodeJS.ProcessEnv,
): HookCall | undefined {
  const payload = asObject(parseJson(input.trim()));
  const impliedName =
    'toolName' in payload && !('toolResult' in payload || 'error' in payload) && 'preToolUse';
  const name =
    findNonEmptyString(payload.hook_event_name, payload.agent_action_name, argv[0], impliedName) ?? '';
  const event = parseEventName(name);
  if (!event) return undefined;
  const toolInput = payload.tool_input ?? payload.toolArgs ?? payload.tool_info;
  const error = findNonEmptyString(asObject(asObject(payload.tool_response).error).message, payload.error);
  return {
    dialect: detectDialect(payload, name, env),
    name,
    event: event === 'after' && error !== undefined ? 'failed' : event,
    session: findNonEmptyString(
      payload.session_id,
      payload.sessionId,
      payload.conversation_id,
      payload.trajectory_id,
    ),
    directory: findNonEmptyString(payload.cwd, asObject(payload.workspace_roots)[0]),
    error,
    ...parseToolUse(findNonEmptyString(payload.tool_name, payload.toolName) ?? name, toolInput),
  };
}
