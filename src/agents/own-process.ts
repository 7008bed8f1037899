import { spawnSync } from 'node:child_process';
import { basename } from 'node:path';

const NO_DAEMON_FLAG = '--no-daemon';
const SERVER_OPTION_PATTERN = /^(--no-daemon|--remote(=.*)?|--cloud|agents|queue|app-server|remote-control)$/;

/** Adds `--no-daemon` to `args` for Codex, which would otherwise run its tools in a shared server process. */
export function disableSharedServer(program: string, args: readonly string[]): readonly string[] {
  if (basename(program) !== 'codex' || args.some((arg) => SERVER_OPTION_PATTERN.test(arg))) return args;
  const help = spawnSync(program, ['--help'], { encoding: 'utf8', timeout: 10_000 });
  return help.stdout?.includes(NO_DAEMON_FLAG) ? [NO_DAEMON_FLAG, ...args] : args;
}
