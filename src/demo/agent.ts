import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { getProgramPath } from '../core/programs.ts';

/** Runs each step as a child process on `mount`, with HIVE_AGENT set to `name`. */
export class ScriptedAgent {
  constructor(
    private readonly name: string,
    readonly mount: string,
    private readonly signal: AbortSignal,
  ) {}

  runHive(...args: string[]): Promise<string | undefined> {
    return this.#runProgram(process.execPath, [getProgramPath('hive'), '-C', this.mount, ...args]);
  }

  readFile(path: string): Promise<string | undefined> {
    return this.#runProgram('cat', [join(this.mount, path)]);
  }

  async writeFile(path: string, text: string): Promise<void> {
    await this.#runProgram('sh', ['-c', 'printf %s "$1" > "$0"', join(this.mount, path), text]);
  }

  /** Writes a temporary file and renames it to `path`, as most agents do. */
  async saveFile(path: string, text: string): Promise<void> {
    const script = 'printf %s "$1" > "$0.tmp" && mv -f "$0.tmp" "$0" || rm -f "$0.tmp"';
    await this.#runProgram('sh', ['-c', script, join(this.mount, path), text]);
  }

  async editFile(path: string, transform: (text: string) => string): Promise<void> {
    const text = await this.readFile(path);
    if (text !== undefined) await this.saveFile(path, transform(text));
  }

  sleep(delayMs: number): Promise<void> {
    return sleep(delayMs, undefined, { signal: this.signal });
  }

  /** Resolves to stdout, or to undefined if `program` fails, so that the script continues after a rejected write. */
  #runProgram(program: string, args: readonly string[]): Promise<string | undefined> {
    const options = { env: { ...process.env, HIVE_AGENT: this.name }, signal: this.signal };
    return new Promise((resolve) => {
      execFile(program, args, options, (error, stdout) => resolve(error ? undefined : stdout));
    });
  }
}
