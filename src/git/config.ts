import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { UserError } from '../core/errors.ts';
import { splitIntoBatches } from '../core/batches.ts';
import type { GitRunner } from './run-git.ts';

const INCLUDE_KEY_PATTERN = /^include(if\..+)?\.path$/;

/** A snapshot of Git's configuration from all scopes. The last value of a key takes precedence. */
export class Config {
  readonly #values = new Map<string, string>();
  /** The files that define a value, and the include targets, which may not exist. */
  readonly files = new Set<string>();

  static async read(git: GitRunner): Promise<Config> {
    const config = new Config();
    const fields = (await git.readBytes(['config', '--list', '--show-origin', '-z'])).toString().split('\0');
    for (const [origin = '', record = ''] of splitIntoBatches(fields.slice(0, -1), 2)) {
      const [key = '', ...lines] = record.split('\n');
      // A key with no `=` means true.
      config.#values.set(key, lines.length > 0 ? lines.join('\n') : 'true');
      const file = origin.startsWith('file:') ? resolve(git.cwd, origin.slice('file:'.length)) : null;
      if (file) config.files.add(file);
      if (INCLUDE_KEY_PATTERN.test(key)) {
        const target = lines.join('\n').replace(/^~(?=\/)/, () => homedir());
        config.files.add(resolve(dirname(file ?? '/'), target));
      }
    }
    return config;
  }

  getString(key: string): string | undefined {
    // In `section.Subsection.name`, only the subsection is case-sensitive.
    return this.#values.get(key.replace(/^[^.]+|[^.]+$/g, (part) => part.toLowerCase()));
  }

  getBoolean(key: string, fallback = false): boolean {
    const value = this.getString(key)?.trim();
    if (value === undefined) return fallback;
    if (/^(false|no|off|0*)$/i.test(value)) return false;
    if (/^(true|yes|on|-?\d+)$/i.test(value)) return true;
    throw createSettingError(key, value, 'true or false', String(fallback));
  }

  get aliases(): Record<string, string> {
    return this.getByPrefix('alias.');
  }

  /** Returns the entries whose keys start with `prefix`, with the prefix removed. */
  getByPrefix(prefix: string): Record<string, string> {
    const entries = [...this.#values].filter(([key]) => key.startsWith(prefix));
    return Object.fromEntries(entries.map(([key, value]) => [key.slice(prefix.length), value]));
  }
}

export function getUserConfigDirectory(): string {
  return join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'git');
}

export function createSettingError(key: string, value: string, expected: string, example: string): UserError {
  return new UserError(
    `The Git setting ${key} is ${JSON.stringify(value)}, but must be ${expected}. For example: git config ${key} ${example}`,
  );
}
