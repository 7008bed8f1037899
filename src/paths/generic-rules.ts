// Rules for credentials without a vendor prefix, which only their name or position identifies.
// Every pattern needs a counterpart in `HINTS` in secrets.ts.
import type { Path } from '../core/path.ts';
import { decodeBasicPassword, isPlaceholder, isRandomValue } from './credential-values.ts';

interface Candidate {
  readonly value: string;
  /** The identifier that ends with the match's `keyword` group. */
  readonly name: string;
  /** The text around the match. */
  readonly context: string;
  readonly path: Path;
}

interface GenericRule {
  readonly kind: string;
  /** Must end with the group `value`. */
  readonly pattern: RegExp;
  readonly isSecret: (candidate: Candidate) => boolean;
}

const CONTEXT_CHARS = 300;
const MAX_NAME_CHARS = 64;
const MIN_VALUE_CHARS = 16;
/** The example tokens of the OAuth RFCs, which libraries quote, are shorter. */
const MIN_TOKEN_CHARS = 24;
const MIN_SERVICE_KEY_CHARS = 32;

/** Files in which a tool reads credentials, so that a literal need not look random to be real. */
const TOOL_CONFIG =
  /(^|\/)([\w.-]*mcp([_-](config|settings|servers))?\.json|claude_desktop_config\.json|opencode\.jsonc?|\.(claude|gemini)\/settings\.json|\.codex\/config\.toml|\.npmrc|\.yarnrc(\.yml)?)$/;
/** Tests and documentation are full of invented credentials that look random. */
const TEST_OR_DOCUMENTATION =
  /(^|\/)(_*(tests?|specs?|fixtures?|mocks?|snapshots)_*|testdata|e2e|docs?|docs_src)\/|(^|[/._-])(test|spec)s?[._][^/]*$|(^|\/)(readme|changelog)[^/]*$/i;

/** These map package names, which may end with a keyword, to hashes. */
const LOCK_FILE = /[.-]lock(\.(json|ya?ml|hcl))?$|(^|\/)(go\.sum|npm-shrinkwrap\.json)$/;

const SECRET_NAME =
  /(api|secret|access|private|auth|app|account|admin|master|signing|encryption|service|service_role|subscription|license)_?key$|(secret|secret_key_base|token|password|passwd|passphrase|_pass|_pwd)$/;
const NON_SECRET_NAME =
  /(^|_)(public|publishable|anon|example|sample|dummy|fake|mock|test|invalid|expected|hashed|encrypted)_|(page|next|continuation|pagination|sync|cursor|csrf|xsrf|idempotency|request|client|cancel|lock|key|verification)_?token$/;
/** Hashes, blockchain addresses, paths, publishable keys, Sealed Secrets ciphertext and the sample JWTs of jwt.io and Supabase. */
const NON_SECRET_VALUE =
  /^(sha\d+-|0x[0-9a-fA-F]{40}$|[.~]{0,2}\/[A-Z]?[a-z.]+\/|pk[_.]|phc_|pub[0-9a-f]{32}$|Ag[A-D].{300})|\.(eyJzdWIiOiIxMjM0NTY3ODkw|eyJpc3MiOiJzdXBhYmFzZS1kZW1v)/;
/** Browser and mobile SDKs whose `apiKey` is public by design. */
const PUBLIC_CLIENT =
  /firebase|authDomain|current_key|docsearch|algolia|indexName|maps\.google|android\.geo|<plist|GCM_SENDER_ID/i;
/** The Base64 of the example client ID in the OAuth 2.0 specification. */
const RFC_6749_CLIENT = 'czZCaGRSa3F0Mz';
const SERVICE_CREDENTIAL_NAME = /[A-Z\d]_(TOKEN|CLIENT_SECRET)$|(API|[Aa]pi)[_-]?(KEY|[Kk]ey)$/;
const ENVIRONMENT_VARIABLE = /^[A-Z][A-Z\d]*(_[A-Z\d]+)+$/;
/** A host without a dot, a loopback or reserved host, or a literal placeholder as the password. */
export const LOCAL_CREDENTIALS =
  /@([\w-]+|127\.0\.0\.1|[\w.-]*(example\.(com|org|net)|\.(test|invalid|local|localhost)))(?![\w.-])|:(pass|passwd|pwd|secret)@/i;

const GENERIC_RULES: Record<string, GenericRule> = {
  assignment: {
    kind: 'a key, token or password',
    pattern:
      /(?<keyword>key(?:_base)?|secret|token|pass(?:word|wd|phrase)?|pwd)\\?["'`]?\]?(?:[ \t]{0,40}(?::[ \t]?(?:str|string)[ \t]?=|=>|:=|[:=])[ \t]{0,40}|["'],\s{0,40}(?=["'])|>)\\?["'`]?(?<value>[\w+/.~-]{16,4096}={0,2})(?![\w+/.~(-])/gi,
    isSecret: isSecretAssignment,
  },
  option: {
    kind: 'a key, token or password',
    pattern:
      /--(?:api-?key|(?:access-|auth-)?token|(?:client-)?secret|password) ["']?(?<value>[\w+/.~-]{16,4096}={0,2})/g,
    isSecret: ({ value, path }) => isCredential(value, path),
  },
  bearer: {
    kind: 'a token in an Authorization header',
    pattern: /(?:bearer|authorization["']?[:=] ?["']?token) (?<value>[\w+/.~-]{16,4096}={0,2})/gi,
    isSecret: ({ value, path }) => isCredential(value, path),
  },
  basic: {
    kind: 'an encoded password',
    pattern:
      /(?:\bBasic |(?:\b_auth|"auth|npmAuthIdent)["']?[ \t]{0,40}[:=][ \t]{0,40}["']?)(?<value>[A-Za-z0-9+/]{8,4096}={0,2})/g,
    isSecret: ({ value, path }) => {
      const password = decodeBasicPassword(value);
      if (password === undefined || value.startsWith(RFC_6749_CLIENT)) return false;
      return TOOL_CONFIG.test(path) || (!TEST_OR_DOCUMENTATION.test(path) && isRandomValue(password));
    },
  },
  npmrc: {
    kind: 'an npm password',
    pattern: /(?<![\w-])_(?:auth|password)[ \t]{0,40}=[ \t]{0,40}["']?(?<value>[\w+/-]{4,4096}={0,2})/g,
    isSecret: ({ value, path }) =>
      /(^|\/)\.?npmrc$/.test(path)
        ? !isPlaceholder(value) && !ENVIRONMENT_VARIABLE.test(value)
        : isCredential(value, path) || (path === '' && decodeBasicPassword(value) !== undefined),
  },
  url: {
    kind: 'a password in a URL',
    pattern: /:\/\/[^\s:/@]{0,256}:(?<value>[^\s/@${}<>"'`]{16,256})(?=@)/g,
    isSecret: ({ value, context, path }) =>
      !LOCAL_CREDENTIALS.test(/@[\w.-]*/.exec(context.slice(context.indexOf(value)))![0]) &&
      isCredential(value, path),
  },
  google: {
    kind: 'a Google API key',
    pattern: /\b(?<value>AIza[\w-]{35})(?![\w-])/g,
    isSecret: ({ value, context }) => isRandomValue(value) && !PUBLIC_CLIENT.test(context),
  },
};

/** `offset` is where the match starts; `start` and `end` delimit the secret in `content`. */
export function* findGenericSecrets(
  path: Path,
  content: string,
): Generator<{ kind: string; offset: number; start: number; end: number }> {
  for (const { kind, pattern, isSecret } of Object.values(GENERIC_RULES)) {
    for (const { 0: match, groups, index: offset } of content.matchAll(pattern)) {
      const { keyword = '', value = '' } = groups!;
      const end = offset + match.length;
      const context = content.slice(Math.max(offset - CONTEXT_CHARS, 0), end + CONTEXT_CHARS);
      const name = getIdentifierBefore(content, offset + keyword.length);
      if (isSecret({ value, name, context, path })) yield { kind, offset, start: end - value.length, end };
    }
  }
}

function getIdentifierBefore(content: string, end: number): string {
  let start = end;
  while (end - start < MAX_NAME_CHARS && /[\w.-]/.test(content.charAt(start - 1))) start--;
  return content.slice(start, end);
}

function isSecretAssignment({ name, value, context, path }: Candidate): boolean {
  const snakeCaseName = name.replace(/(?<=[a-z\d])(?=[A-Z])|[.-]/g, '_').toLowerCase();
  if (NON_SECRET_NAME.test(snakeCaseName) || LOCK_FILE.test(path)) return false;
  // Elsewhere a bare `_KEY` is usually a storage key or a fingerprint.
  if (!SECRET_NAME.test(snakeCaseName))
    return TOOL_CONFIG.test(path) && name.endsWith('_KEY') && isRandomValue(value);
  if (/^api_?key$/.test(snakeCaseName) && PUBLIC_CLIENT.test(context)) return false;
  if (TOOL_CONFIG.test(path)) return isCredential(value, path);
  if (snakeCaseName.endsWith('token') && value.length < MIN_TOKEN_CHARS) return false;
  // A full-length key for an external service is probably real even in a test or a README.
  const isServiceCredential = SERVICE_CREDENTIAL_NAME.test(name) && value.length >= MIN_SERVICE_KEY_CHARS;
  return isCredential(value, isServiceCredential ? '' : path);
}

function isCredential(value: string, path: Path): boolean {
  if (value.length < MIN_VALUE_CHARS || NON_SECRET_VALUE.test(value)) return false;
  if (TOOL_CONFIG.test(path))
    return /\d/.test(value) && !isPlaceholder(value) && !ENVIRONMENT_VARIABLE.test(value);
  return !TEST_OR_DOCUMENTATION.test(path) && isRandomValue(value);
}
