import { toByteString } from '../core/bytes.ts';
import { getBaseName, type Path } from '../core/path.ts';

function combinePatterns(patterns: readonly RegExp[], flags = ''): RegExp {
  return new RegExp(patterns.map((pattern) => pattern.source).join('|'), flags);
}

const TEMPORARY_FILE = combinePatterns([
  /\.tmp$/, // Gemini CLI and many scripts
  /\.tmp[.-]\d+(\.?[0-9a-f]+)?$/, // Claude Code's atomic writes
  /^\.aider\.(chat\.history\.md|(input|llm)\.history)$/,
  /~$|^\.(.*\.)?sw([a-p]|p?x)$/, // Vim
  /^\.#|^#.*#$/, // Emacs
  /___jb_(tmp|old|bak)___$/, // JetBrains
  /\.(kate-swp|crswap|vsctmp)$|^\.goutputstream-\w{6}$|^\.~lock\..*#$/,
  /\.timestamp-\d+-[0-9a-f]+\.mjs$/, // Vite's compiled config
  /^\.merge_file_\w{6}$|^\.(nfs|fuse_hidden)[0-9a-f]{8,}$|^\.DS_Store$|:Zone\.Identifier$/,
  /\.log(\.\d+)?$|^nohup\.out$|\.pid$/,
  /\.sqlite3?$|\.(db3?|sqlite3?)-(wal|shm|journal)$/,
]);

// sed and Rust's tempfile append six random characters to a fixed prefix; rsync, to a dot and the target's name.
const RANDOM_SUFFIX = /^(?:sed|\.tmp|\..+\..+\.)([A-Za-z0-9]{6})$/;
const WORD_OR_NUMBER = /^([A-Z]?[a-z]+|[A-Z]+)?\d*$/;
/** For a target without an extension, rsync's name resembles a dotfile's variant, such as `.eslintrc.v2beta`. */
const DOTFILE_SUFFIX = /^\.[^.]+\.([A-Za-z0-9]{6})$/;
const IDENTIFIER = /^([a-z\d]+|[A-Z\d]+|[A-Z]?[a-z]{3,}([A-Z][a-z]*|[A-Z]+)?\d*)$/;

/** write-file-atomic appends an unsigned 32-bit hash to the target's name. */
const HASH_SUFFIX = /\.[^.]*[a-z][^.]*\.([1-9]\d{8,9})$/i;
/** Unix time from 2001 to 2036, or a date as YYYYMMDD or YYMMDDhhmm: the suffixes of dumps and backups. */
const TIMESTAMP = /^(1\d{9}|20\d{7,8}|\d\d(0[1-9]|1[0-2])[0-3]\d[0-2]\d[0-5]\d)$/;

// The following lists hold only names that projects practically never commit; see github/gitignore.
const LOCAL_DIRECTORY = combinePatterns([
  /^(node_modules|bower_components|jspm_packages|\.pnpm-store)$/,
  /^\.(turbo|next|nuxt|svelte-kit|astro|angular|expo|docusaurus|vite|vercel|serverless|vscode-test)$/,
  /^\.(parcel-cache|sass-cache|jekyll-cache|nyc_output|phpunit\.cache|yardoc)$/,
  /^(__pycache__|__pypackages__|\.(venv|tox|nox|eggs|hypothesis|pytype|pyre|(mypy|pytest|ruff)_cache))$/,
  /^\.(ipynb_checkpoints|virtual_documents|Rproj\.user)$/,
  /^\.(gradle|cxx|externalNativeBuild|bloop|metals|cpcache|dart_tool|stack-work|elixir_ls|zig-cache|godot)$/,
  /^\.(terraform|terragrunt-cache|vagrant|direnv|aws-sam)$/,
  /^(\.vs|xcuserdata|__MACOSX)$/,
  /^(\.cc-writes|\.aider\.tags\.cache\.v\d+)$/,
]);

const PERSONAL_OR_CACHE_FILE = combinePatterns([
  /(^|\/)(\.claude\/[^/]+\.local\.json|(CLAUDE|AGENTS)\.local\.md)$/,
  /(^|\/)(\.?mise(\.\w+)?\.local\.toml|\.?lefthook-local\.(ya?ml|toml|json)|cabal\.project\.local)$/,
  /(^|\/)\.idea\/(.+\/)?((workspace|tasks|usage\.statistics|dataSources\.local)\.xml$|(shelf|dataSources|httpRequests)\/)/,
  /\.(iws|suo|(cs|vb|fs|vcx)proj\.user|DotSettings\.user|xcuserstate)$/,
  /(^|\/)\.((bash|zsh|python|node_repl|psql|mysql|byebug)_history|Rhistory|netrwhist)$/,
  /(^|\/)(\.nx\/(cache|workspace-data)|\.vitepress\/cache|\.cache\/clangd|\.wrangler\/(state|tmp))\//,
  /(^|\/)(\.(eslintcache|stylelintcache|coverage|dmypy\.json|phpunit\.result\.cache)|\.yarn\/install-state\.gz)$/,
  /\.(py[co]|tsbuildinfo)$|(^|\/)(Thumbs\.db|[Dd]esktop\.ini)$/,
]);

/** Keys and state files. No word in the name makes one a template: `ios_dist.p12` is a real certificate. */
const KEY_FILE = combinePatterns(
  [
    /^id_(rsa|dsa|ecdsa|ed25519)([_-][\w-]+)?$/,
    /\.(key|p12|pfx|jks|keystore|ppk|kdbx|tfstate|tfplan)$|^AuthKey_\w+\.p8$|^tfplan$/,
    /\.tfstate\.\d+$|(^|\.)tfplan\.(json|txt|out|bin|binary)$|^(terraform|tf)\.plan$/,
  ],
  'i',
);
const PUBLIC_KEY_FILE = /(^|[._-])pub(lic)?\.key$/i;
const SECRET_CONFIG = combinePatterns(
  [
    /^\.env($|[._-])|\.env$|^\.envrc$|^\.dev\.vars$|^\.Renviron$/,
    /^[._]netrc$|^\.(pgpass|pypirc|htpasswd|git-credentials|vault-token|s3cfg|dockercfg|terraformrc)$/,
    /^(\.?credentials|client_secret.*)\.json$|^http-client\.private\.env\.json$|^kubeconfig$|\.kubeconfig$/,
    /\.tfvars(\.json)?$|^\.secrets$|^\.?vault[_-]pass(word)?(\.txt)?$|\.secret\.exs$/,
  ],
  'i',
);
const SECRET_LOCATION = /(^|\/)(\.(aws|gem|cargo)\/credentials(\.toml)?$|\.kube\/config$|\.ssh\/|\.gnupg\/)/;

/** Data files only: `secrets.py` is source. */
const SECRETS_DATA =
  /^(\.?(secrets?|credentials)(\.[\w-]+)?|.+[._-]secrets)\.(ya?ml|json|toml|ini|properties)$/i;
/** Such a file is encrypted, or describes secrets without holding any: a Helm template, a workflow, a translation. */
const SECRETS_METADATA =
  /(^|\/)(templates|tasks|workflows|locales?|i18n|schemas?)\/|(^|[/._-])(enc|encrypted|sops|sealed|external|detect|check|scan)[._-][^/]*$/i;

const TEMPLATE = combinePatterns(
  [
    /(^|[._-])(example|sample|template|tmpl|tpl)(\.(?!(com|org|net)\b)\w+)*$/,
    // These words also name real environments, as in `ios_dist.env` and `default.tfvars`.
    /\.(dist|defaults?|schema)(\.(env|ya?ml|json|toml))?$|^defaults?\.env$|\.d\.ts$/,
  ],
  'i',
);

/** Sandboxes create these as empty mount points, and Vim tests a directory's permissions with 4913 + 123n. */
const PLACEHOLDER = combinePatterns([
  /(^|\/)\.(bashrc|bash_profile|zshrc|zprofile|profile|gitconfig|gitmodules|ripgreprc|mcp\.json)$/,
  /(^|\/)\.(idea|vscode|claude|codex|agents|aws|gitignore|geminiignore|env)$/,
  /(^|\/)\.claude\/(agents|commands|hooks|skills|settings\.json)$/,
  /(^|\/)(4913|5036|5159|5282)$/,
]);
const BACKUP = /^(.*[^/])\.(bak|backup|old|orig|copy|save|\d{6,14})$/s;
const SQLITE_HEADER = 'SQLite format 3\0';

/** Whether an untracked file called `name` is a tool's temporary file, log or database. */
export function isTemporaryFileName(name: Path): boolean {
  return TEMPORARY_FILE.test(name) || hasRandomSuffix(name) || hasHashSuffix(name);
}

function hasRandomSuffix(name: Path): boolean {
  const suffix = RANDOM_SUFFIX.exec(name)?.[1];
  if (suffix !== undefined) return !WORD_OR_NUMBER.test(suffix);
  const dotfileSuffix = DOTFILE_SUFFIX.exec(name)?.[1];
  return dotfileSuffix !== undefined && !IDENTIFIER.test(dotfileSuffix);
}

function hasHashSuffix(name: Path): boolean {
  const digits = HASH_SUFFIX.exec(name)?.[1];
  return digits !== undefined && Number(digits) < 2 ** 32 && !TIMESTAMP.test(digits);
}

/** Whether a directory called `name` holds only dependencies, a tool's cache or one user's state. */
export function isLocalDirectoryName(name: Path): boolean {
  return LOCAL_DIRECTORY.test(name);
}

/** Whether the file at `path` holds one user's settings or a tool's cache. */
export function isPersonalOrCachePath(path: Path): boolean {
  return PERSONAL_OR_CACHE_FILE.test(path);
}

/** The path of which `path` is a backup, according to its suffix. */
export function getBackupSourcePath(path: Path): Path | undefined {
  return BACKUP.exec(path)?.[1];
}

/** Whether `path` names a file that holds secrets, or a backup of one. */
export function isSecretPath(path: Path): boolean {
  if (hasSecretName(path)) return true;
  const sourcePath = getBackupSourcePath(path);
  // An atomic write's temporary file must not count: a file that is renamed from a secret path is withheld.
  return sourcePath !== undefined && !hasHashSuffix(getBaseName(path)) && hasSecretName(sourcePath);
}

function hasSecretName(path: Path): boolean {
  const name = getBaseName(path);
  if (KEY_FILE.test(name)) return !PUBLIC_KEY_FILE.test(name);
  const isConfig =
    SECRET_CONFIG.test(name) ||
    SECRET_LOCATION.test(path) ||
    (SECRETS_DATA.test(name) && !SECRETS_METADATA.test(path));
  return isConfig && !TEMPLATE.test(name);
}

/** Whether the untracked file at `path` is local because of `bytes`: a SQLite database, or an empty placeholder. */
export function isLocalContent(path: Path, bytes: Uint8Array): boolean {
  if (bytes.length === 0) return PLACEHOLDER.test(path);
  return toByteString(bytes.subarray(0, SQLITE_HEADER.length)) === SQLITE_HEADER;
}
