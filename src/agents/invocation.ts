import { readProcFile } from './process.ts';

const ENV_VARIABLES = [
  'HIVE_AGENT',
  'HIVE_ACTOR',
  'CLAUDE_PID',
  'OPENCODE_PID',
  'CODEX_SESSION_ID',
  'GIT_DIR',
  'PWD',
] as const;
const MAX_ARGUMENTS = 200;

/** A process's arguments and environment. Strings are latin1 byte strings, like `Path`. */
export interface Invocation {
  readonly argv: readonly string[];
  readonly env: Partial<Record<(typeof ENV_VARIABLES)[number], string>>;
}

/** Takes the mmap lock of `pid`, whose holder may be blocked on the mount. */
export function readInvocation(pid: number): Invocation {
  const environ = `\0${readProcFile(pid, 'environ')}\0`;
  const env: Invocation['env'] = {};
  for (const name of ENV_VARIABLES) {
    const index = environ.indexOf(`\0${name}=`);
    if (index >= 0) env[name] = environ.slice(index + name.length + 2, environ.indexOf('\0', index + 1));
  }
  const argv = readProcFile(pid, 'cmdline').replace(/\0$/, '').split('\0', MAX_ARGUMENTS);
  return { argv, env };
}
