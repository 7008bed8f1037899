import { MAX_NAME_CHARS, MAX_QUIET_MS } from '../core/limits.ts';
import { createSettingError, type Config } from './config.ts';

/** The `hive.*` keys of Git's configuration. Null means unset. */
export interface Settings {
  readonly serverUrl: string | null;
  readonly userDisplayName: string | null;
  readonly defaultAgentProvider: string | null;
  readonly autoFastForwardGit: boolean;
  readonly autoCommitProtectedChanges: boolean;
  readonly autoCommitQuietMs: number;
  readonly autoPushGit: boolean;
}

const DEFAULT_QUIET_MS = 1000;

export function parseSettings(config: Config): Settings {
  return {
    serverUrl: config.getString('hive.serverUrl')?.trim() || null,
    userDisplayName: parseNameSetting(config, 'hive.userDisplayName', 'Ada'),
    defaultAgentProvider: parseNameSetting(config, 'hive.defaultAgentProvider', 'claude'),
    autoFastForwardGit: config.getBoolean('hive.autoFastForwardGit', true),
    autoCommitProtectedChanges: config.getBoolean('hive.autoCommitProtectedChanges', true),
    autoCommitQuietMs: parseQuietMsSetting(config, 'hive.autoCommitQuietMs'),
    autoPushGit: config.getBoolean('hive.autoPushGit', false),
  };
}

function parseNameSetting(config: Config, key: string, example: string): string | null {
  const value = config.getString(key)?.trim();
  if (!value) return null;
  if (value.length <= MAX_NAME_CHARS && !/\p{Cc}/u.test(value)) return value;
  throw createSettingError(key, value, `one line of at most ${MAX_NAME_CHARS} characters`, example);
}

function parseQuietMsSetting(config: Config, key: string): number {
  const value = config.getString(key)?.trim();
  if (value === undefined) return DEFAULT_QUIET_MS;
  if (/^\d+$/.test(value) && Number(value) <= MAX_QUIET_MS) return Number(value);
  throw createSettingError(
    key,
    value,
    `a whole number of milliseconds, at most ${MAX_QUIET_MS}`,
    `${DEFAULT_QUIET_MS}`,
  );
}

export function parseLeaseCommands(config: Config): Record<string, string> {
  const settings = Object.entries(config.getByPrefix('hive.lease.')).filter(([key]) =>
    key.endsWith('.command'),
  );
  return Object.fromEntries(settings.map(([key, command]) => [key.slice(0, -'.command'.length), command]));
}
