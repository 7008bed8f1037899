import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { BASE_CONFIG, buildGitEnvironment } from './environment.ts';
import { GitError } from './git-error.ts';
import { type ProcessOptions, type ProcessResult, collectProcessResult } from './process-result.ts';

/**
 * Several Git commands in one spawn: spawning blocks Node's thread for milliseconds, and is much cheaper in a
 * shell. `script` is constant, runs with `set -e`, and takes its input from `args` and `env`.
 */
export interface Script {
  /** The Git command name used in error messages. */
  readonly name: string;
  readonly script: string;
  readonly args?: readonly string[];
}

/** The `$0` of Hive's scripts, which identifies them in the process table. */
export const SCRIPT_MARKER = 'hive-git';

/** Git's arguments, or a script. */
export type Command = readonly string[] | Script;

export interface RunOptions extends ProcessOptions {
  readonly env?: NodeJS.ProcessEnv;
  /** Configuration overrides for this command, as `key=value`. */
  readonly config?: readonly string[];
}

/** Runs Git commands in the working directory `cwd`. */
export class GitRunner {
  readonly cwd: string;
  readonly #sessions = new Set<number>();

  constructor(cwd: string) {
    this.cwd = cwd;
  }

  /** Returns true if this runner spawned the leader of the process session `session`. */
  ownsSession(session: number): boolean {
    return this.#sessions.has(session);
  }

  /** Returns stdout decoded as latin1. Throws on a non-zero exit status. */
  async run(command: Command, options?: RunOptions): Promise<string> {
    return (await this.readBytes(command, options)).toString('latin1');
  }

  /** Returns stdout split on whitespace. */
  async readWords(command: Command, options?: RunOptions): Promise<string[]> {
    return (await this.run(command, options)).match(/[^ \t\n]+/g) ?? [];
  }

  /** Returns the NUL-terminated records of a command run with `-z`. */
  async readRecords(command: Command, options?: RunOptions): Promise<string[]> {
    return (await this.run(command, options)).split('\0').slice(0, -1);
  }

  /** Returns the single output line, or null on exit status 1. Throws on any other failure. */
  async queryLine(command: Command): Promise<string | null> {
    const { status, stdout, stderr } = await this.tryRun(command);
    if (status !== 0 && status !== 1) throw new GitError(getCommandName(command), stderr);
    return status === 0 ? stdout.toString().replace(/\n$/, '') : null;
  }

  async readBytes(command: Command, options?: RunOptions): Promise<Buffer> {
    const { status, stdout, stderr } = await this.tryRun(command, options);
    if (status !== 0) throw new GitError(getCommandName(command), stderr || `exit status ${status}`);
    return stdout;
  }

  tryRun(command: Command, options: RunOptions = {}): Promise<ProcessResult> {
    return collectProcessResult(this.start(command, options), getCommandName(command), options);
  }

  start(command: Command, { config = [], env }: RunOptions = {}): ChildProcessWithoutNullStreams {
    const settings = [...BASE_CONFIG, ...config].flatMap((setting) => ['-c', setting]);
    if (!('script' in command)) return this.#spawn('git', [...settings, ...command], env);
    const prelude = `set -e; git() { command git ${settings.map(quoteShellWord).join(' ')} "$@"; }`;
    return this.#spawn(
      '/bin/sh',
      ['-c', `${prelude}\n${command.script}`, SCRIPT_MARKER, ...(command.args ?? [])],
      env,
    );
  }

  // A detached child has no controlling terminal for ssh to prompt on, and survives a kill of the daemon's
  // process group.
  #spawn(program: string, args: string[], env?: NodeJS.ProcessEnv): ChildProcessWithoutNullStreams {
    const child = spawn(program, args, {
      cwd: this.cwd,
      env: { ...buildGitEnvironment(), ...env },
      detached: true,
    });
    const { pid } = child;
    if (pid !== undefined) {
      this.#sessions.add(pid);
      child.on('close', () => this.#sessions.delete(pid));
    }
    // Ignore EPIPE: the exit status reports the failure.
    child.stdin.on('error', () => {});
    return child;
  }
}

function getCommandName(command: Command): string {
  return 'script' in command ? command.name : command[0]!;
}

function quoteShellWord(word: string): string {
  return `'${word.replaceAll("'", `'\\''`)}'`;
}

/** Formats stdin for a command run with `-z`. */
export function joinNulTerminated(records: readonly string[]): string {
  return records.map((record) => `${record}\0`).join('');
}

export function joinLines(lines: readonly string[]): string {
  return lines.map((line) => `${line}\n`).join('');
}
