import { toByteString } from '../../core/bytes.ts';

const ASSIGNMENT = /^(?:export\s+)?["']?([^\s"'=:]+)["']?\s*[=:]\s*["']?(.*?)["']?,?$/;
const SENSITIVE_KEY =
  /pass|pwd|secret|token|credential|auth|dsn|salt|private|(?<!pub(lic|lishable)?[_.-]?)key/i;
const PLACEHOLDER =
  /^(?:[$<{[(]|(?:true|false|null|none|yes|no|\d{1,5}|x+|change.?(?:me|this)|your[_-].*)$)/i;
/** A .netrc entry, or a line of .pgpass or .htpasswd. */
const CREDENTIAL_LINE = /(?:^|\s)password\s+\S|^[^\s:=]+(?::[^\s:]+)+$/;
const MIN_VALUE_CHARS = 4;
/** A value this long with letters and digits is recognised without its key. */
const DISTINCTIVE_VALUE = /^(?=.*\d)(?=.*[a-z])\S{12,}$/i;
const MAX_FRAGMENT_CHARS = 200;

/** Returns the trimmed lines of `bytes` that are neither blank nor comments. */
export function listSignificantLines(bytes: Uint8Array): string[] {
  const lines = toByteString(bytes)
    .replace(/^\xef\xbb\xbf/, '')
    .split('\n');
  return lines.map((line) => line.trim()).filter((line) => line !== '' && !line.startsWith('#'));
}

/** Returns the strings that give away a secret file's line, wherever they appear. */
export function extractSecretFragments(line: string): string[] {
  const [, key = '', value = ''] = ASSIGNMENT.exec(line.slice(0, MAX_FRAGMENT_CHARS)) ?? [];
  if (SENSITIVE_KEY.test(key) && value.length >= MIN_VALUE_CHARS && !PLACEHOLDER.test(value))
    return [DISTINCTIVE_VALUE.test(value) ? value : line.slice(0, MAX_FRAGMENT_CHARS)];
  return line.length <= MAX_FRAGMENT_CHARS && CREDENTIAL_LINE.test(line) ? [line] : [];
}
