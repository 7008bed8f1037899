import { parseGitCommand } from './command-line.ts';

/** Returns true if Git would interpret `argument` as a path rather than a revision. */
type PathPredicate = (argument: string) => boolean;

/**
 * - `reading`: does not modify HEAD, the index entries or the worktree.
 * - `mutating`: may modify them, but in the worktree only the paths in its arguments.
 * - `whole-tree`: may rewrite any worktree file.
 * - `switch`: a `whole-tree` command that also changes the current branch.
 */
export type GitEffect = 'reading' | 'mutating' | 'whole-tree' | 'switch';

type Rule = GitEffect | ((args: readonly string[], isPath: PathPredicate) => GitEffect);

const createRules = (names: string, rule: Rule): [string, Rule][] =>
  names.split(' ').map((name) => [name, rule]);

/** An unlisted command is read-only, or spawns Git subprocesses that are classified separately. */
const RULES = new Map<string, Rule>([
  ...createRules('status diff log show fetch push gc grep blame tag config remote', 'reading'),
  ...createRules('add stage commit restore rm mv clean apply mergetool update-index update-ref', 'mutating'),
  ...createRules('merge pull rebase revert cherry-pick am filter-branch', 'whole-tree'),
  ['switch', 'switch'],
  ['checkout', getCheckoutEffect],
  ['stash', getStashEffect],
  ['reset', (args) => (hasOption(args, '', '--hard', '--merge', '--keep') ? 'whole-tree' : 'mutating')],
  ['read-tree', (args) => (hasOption(args, 'u') ? 'whole-tree' : 'mutating')],
  ['checkout-index', (args) => (hasOption(args, 'a', '--all') ? 'whole-tree' : 'mutating')],
  ['branch', (args) => (hasOption(args, 'mM', '--move') ? 'mutating' : 'reading')],
  ['symbolic-ref', (args) => (getOperands(args).length > 1 ? 'mutating' : 'reading')],
  ['bisect', createWholeTreeRule('log', 'view', 'visualize', 'terms', 'help')],
  ['sparse-checkout', createWholeTreeRule('list', 'check-rules')],
]);

/** `argv[0]` is the program. `aliases` is keyed by name, without the `alias.` prefix. */
export function getGitEffect(
  argv: readonly string[],
  aliases: Record<string, string>,
  isPath: PathPredicate = () => false,
): GitEffect {
  return classifyGitCommand(argv, aliases, isPath).effect;
}

export function classifyGitCommand(
  argv: readonly string[],
  aliases: Record<string, string>,
  isPath: PathPredicate,
): { effect: GitEffect; title: string } {
  const { command, args } = parseGitCommand(argv, aliases, (name) => RULES.has(name));
  const isHelpRequest = args[0] === '--help' || args[0] === '-h';
  const rule = isHelpRequest ? 'reading' : (RULES.get(command) ?? 'reading');
  return { effect: typeof rule === 'string' ? rule : rule(args, isPath), title: `git ${command}`.trim() };
}

function getStashEffect([action = '']: readonly string[]): GitEffect {
  if (['list', 'show', 'create', 'store', 'drop', 'clear', 'export', 'import'].includes(action))
    return 'reading';
  return action === 'branch' ? 'switch' : 'whole-tree';
}

function getCheckoutEffect(args: readonly string[], isPath: PathPredicate): GitEffect {
  if (hasOption(args, 'bBdt', '--orphan', '--detach', '--track')) return 'switch';
  if (hasOption(args, 'p', '--patch', '--pathspec-from-file')) return 'mutating';
  const separatorIndex = args.indexOf('--');
  const [target, ...paths] = getOperands(args);
  if (paths.length > 0 || (separatorIndex >= 0 && separatorIndex < args.length - 1)) return 'mutating';
  if (target === undefined || target === 'HEAD' || target === '@') {
    return hasOption(args, 'f', '--force') ? 'whole-tree' : 'mutating';
  }
  const cannotBeCommit = /^\.|[*?[]/.test(target) && !/^:\/|^\.\.\.|[@^]\{/.test(target);
  return separatorIndex < 0 && (cannotBeCommit || isPath(target)) ? 'mutating' : 'switch';
}

function createWholeTreeRule(...readOnlyActions: string[]): Rule {
  return ([action]) => (action === undefined || readOnlyActions.includes(action) ? 'reading' : 'whole-tree');
}

function getArgsBeforeSeparator(args: readonly string[]): readonly string[] {
  return args.includes('--') ? args.slice(0, args.indexOf('--')) : args;
}

function getOperands(args: readonly string[]): string[] {
  return getArgsBeforeSeparator(args).filter(
    (arg, index) => (arg === '-' || !arg.startsWith('-')) && args[index - 1] !== '--conflict',
  );
}

/** Git accepts bundled short options and any unambiguous prefix of a long option. */
function hasOption(args: readonly string[], shortOptions: string, ...names: string[]): boolean {
  return getArgsBeforeSeparator(args).some((arg) =>
    arg.startsWith('--')
      ? names.some((name) => name.startsWith(arg.split('=')[0]!))
      : arg.startsWith('-') && [...shortOptions].some((letter) => arg.includes(letter)),
  );
}
