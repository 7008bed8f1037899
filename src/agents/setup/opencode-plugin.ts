/** OpenCode has plugins but no command hooks. This plugin calls `hive hook` in Claude Code's format. */
export const OPENCODE_PLUGIN = `// Written by "hive setup", which replaces any change to this file.
import { execFile } from 'node:child_process';

export const Hive = async ({ directory }) => {
  const hook = (hook_event_name, session_id, tool_name, tool_input) =>
    new Promise((resolve) => {
      const child = execFile('hive', ['hook'], { timeout: 10000 }, (_, stdout) => {
        try {
          resolve(JSON.parse(stdout).hookSpecificOutput ?? {});
        } catch {
          resolve({});
        }
      });
      child.stdin?.on('error', () => {});
      child.stdin?.end(JSON.stringify({ hook_event_name, session_id, cwd: directory, tool_name, tool_input }));
    });

  return {
    // The system prompt is rebuilt for each request, so it gets the whole context each time.
    'experimental.chat.system.transform': async ({ sessionID }, output) => {
      const { additionalContext } = await hook('SessionStart', sessionID);
      if (additionalContext) output.system.push(additionalContext);
    },
    'tool.execute.before': async ({ tool, sessionID }, { args }) => {
      const response = await hook('PreToolUse', sessionID, tool, args);
      if (response.permissionDecision === 'deny') throw new Error(response.permissionDecisionReason);
    },
    'tool.execute.after': async ({ tool, sessionID, args }, output) => {
      const { additionalContext } = await hook('PostToolUse', sessionID, tool, args);
      if (additionalContext) output.output += '\\n\\n' + additionalContext;
    },
    event: async ({ event }) => {
      if (event.type === 'session.idle') await hook('Stop', event.properties?.sessionID);
    },
  };
};
`;
