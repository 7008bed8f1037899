import { setImmediate } from 'node:timers/promises';
import { toByteString } from '../core/bytes.ts';
import type { Path } from '../core/path.ts';
import type { Finding } from './secret-scanner.ts';

/**
 * The prefilter: every match of the scanner contains one of these near its start, and few files do.
 * V8 runs them faster separately than as one alternation.
 */
const HINTS = [
  /PRIVATE KEY(?: BLOCK)?-----|AGE-SECRET-KEY-|A(?:3T[A-Z0-9]|KIA|GPA|IDA|ROA|IPA|NPA|NVA|SIA)[A-Z0-9]{16}|AIza[\w-]{35}|T3BlbkFJ|SG\.\w{1,128}\.\w/,
  /_(?<=(?:gh[pousr]|github_pat|npm|lin_api|shp(?:pa|ca|at|ss)|gsk|hf|ntn|figd|glc|glsa|dckr_pat|vc[piark]|[sr]k_live|do[opr]_v1)_)[\w+/-]{20}/,
  /xox[bpaor]-|xapp-|hooks\.slack\.com|glpat-|hv[sbr]\.[\w-]{20}|dapi[0-9a-fA-F]{32}|sk-ant-|ops_ey|pypi-AgE|:\/\/[^\s:/]{0,256}:[^\s/@]{1,256}@|:x-oauth-basic@/,
  /secret_?access_?key|(?:key(?:_base)?|secret|token|pass(?:word|wd|phrase)?|pwd|bearer)(?:: ?str(?:ing)?)?[\\"'`\]\s:=>,]{1,90}(?=[\w+/.~-]{16})[a-z_+/.~-]{0,200}\d/i,
  /Basic [A-Za-z0-9+/][a-z]{0,20}[A-Z0-9]|(?:_auth(?:Token)?|"auth|AuthIdent|_password)["']?[ \t]{0,40}[:=]/,
];

/** A saved plan is a ZIP archive whose first entry is `tfplan`. It holds every variable's value, as do the JSON forms. */
const TERRAFORM_OUTPUT =
  /^PK[^]{28}tfplan|^\{\s*"(?:format_)?version": ?[\d."]+,\s*"terraform_version": ?"[^"]+",\s*"(?:variables|planned_values|values|serial)"/;
const UTF16 = /^(\xff\xfe|\xfe\xff|\0?([^\0]\0){4})/;
const REDACTED = '[redacted]';

// The scanner receives bounded excerpts around the hints, which keeps the total time linear.
const CONTEXT_CHARS = 512;
const STRIDE_CHARS = 16 * 1024;
const MAX_SECRET_CHARS = 12 * 1024;
/** The search for hints yields to the event loop after each chunk of a large file. */
const CHUNK_CHARS = 64 * 1024;
const MAX_HINT_CHARS = 1024;

/**
 * Describes a secret in `bytes` that the result of `readPrevious` lacks, or returns null.
 * The description is safe to display. `path` is '' for free text.
 */
export async function findSecret(
  path: Path,
  bytes: Uint8Array,
  readPrevious: () => Promise<Uint8Array | null>,
): Promise<string | null> {
  const text = toSearchableText(bytes);
  let previousSecrets: Set<string> | undefined;
  for await (const { kind, secret, offset } of scanText(path, text)) {
    previousSecrets ??= await collectSecrets(path, await readPrevious());
    if (!previousSecrets.has(secret)) return `${kind} on line ${getLineNumber(text, offset)}`;
  }
  return null;
}

/** Replaces every secret in `text` with `[redacted]`. For free text up to 64 KB: it is scanned in one pass. */
export async function redactSecrets(text: string): Promise<string> {
  if (!HINTS.some((hint) => hint.test(text))) return text;
  const { scanForSecrets } = await import('./secret-scanner.ts');
  const findings = await scanForSecrets('', text);
  let redacted = '';
  let position = 0;
  for (const { start, end } of findings.sort((first, second) => first.start - second.start)) {
    // Several rules may match one secret, with overlapping ranges.
    if (start >= position) redacted += text.slice(position, start) + REDACTED;
    position = Math.max(position, end);
  }
  return redacted + text.slice(position);
}

async function collectSecrets(path: Path, bytes: Uint8Array | null): Promise<Set<string>> {
  const secrets = new Set<string>();
  if (bytes) for await (const { secret } of scanText(path, toSearchableText(bytes))) secrets.add(secret);
  return secrets;
}

async function* scanText(
  path: Path,
  text: string,
): AsyncGenerator<Pick<Finding, 'kind' | 'secret' | 'offset'>> {
  // The constant `secret` lets a file of this format change once it has been committed.
  if (TERRAFORM_OUTPUT.test(text))
    yield { kind: 'a Terraform plan or state', secret: 'terraform', offset: 0 };
  let scannedEnd = 0;
  for (let hint = await findNextHint(text, 0); hint !== -1; hint = await findNextHint(text, scannedEnd)) {
    const { scanForSecrets } = await import('./secret-scanner.ts');
    const start = Math.max(hint - CONTEXT_CHARS, 0);
    const end = hint + STRIDE_CHARS;
    for (const finding of await scanForSecrets(path, text.slice(start, end + MAX_SECRET_CHARS))) {
      const offset = start + finding.offset;
      // A match outside this range may be truncated here, and is complete in an adjacent excerpt.
      if (offset >= scannedEnd && offset < end) yield { ...finding, offset };
    }
    scannedEnd = end;
  }
}

async function findNextHint(text: string, start: number): Promise<number> {
  for (let index = start; index < text.length; index += CHUNK_CHARS) {
    if (text.length > CHUNK_CHARS) await setImmediate();
    const chunk = text.slice(index, index + CHUNK_CHARS + MAX_HINT_CHARS);
    const matchIndex = Math.min(...HINTS.map((hint) => chunk.search(hint)).filter((found) => found !== -1));
    if (matchIndex < CHUNK_CHARS) return index + matchIndex;
  }
  return -1;
}

/** Secrets are ASCII, which only UTF-16 encodes differently. */
function toSearchableText(bytes: Uint8Array): string {
  const text = toByteString(bytes);
  return UTF16.test(text) ? text.replaceAll('\0', '') : text;
}

function getLineNumber(text: string, offset: number): number {
  let lineNumber = 1;
  for (let index = text.indexOf('\n'); index !== -1 && index < offset; index = text.indexOf('\n', index + 1))
    lineNumber++;
  return lineNumber;
}
