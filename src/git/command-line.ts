import { basename } from 'node:path';

interface GitCommandLine {
  /** The subcommand after alias expansion, or `''` if there is none. */
  readonly command: string;
  readonly args: readonly string[];
  /** The value of each `-C` option, in order. */
  readonly directories: readonly string[];
  readonly gitDir: string | undefined;
}

const OPTION_WITH_VALUE =
  /^(-C|-c|--(git-dir|work-tree|namespace|super-prefix|config-env|attr-source|shallow-file))$/;
const COMMAND_OPTION = /^(-h|-v|--help|--version)$/;

/** Parses Git's global options and expands aliases. An alias cannot shadow a built-in command. */
export function parseGitCommand(
  argv: readonly string[],
  aliases: Record<string, string> = {},
  isBuiltIn: (name: string) => boolean = () => false,
): GitCommandLine {
  const [program = '', ...words] = argv;
  const dashedCommand = /^git-(.+)/.exec(basename(program))?.[1];
  if (dashedCommand) return { command: dashedCommand, args: words, directories: [], gitDir: undefined };

  const aliasMap = new Map(Object.entries(aliases).map(([name, value]) => [name.toLowerCase(), value]));
  const directories: string[] = [];
  let gitDir: string | undefined;
  for (;;) {
    const word = words.shift() ?? '';
    if (OPTION_WITH_VALUE.test(word)) {
      const value = words.shift() ?? '';
      const alias = word === '-c' ? /^alias\.([^=]+)=(.*)$/is.exec(value) : null;
      if (alias) aliasMap.set(alias[1]!.toLowerCase(), alias[2]!);
      else if (word === '-C') directories.push(value);
      else if (word === '--git-dir') gitDir = value;
    } else if (word.startsWith('--git-dir=')) {
      gitDir = word.slice('--git-dir='.length);
    } else if (!word.startsWith('-') || COMMAND_OPTION.test(word)) {
      const expansion = isBuiltIn(word) ? undefined : aliasMap.get(word.toLowerCase());
      if (expansion === undefined || expansion.startsWith('!')) {
        return { command: word, args: words, directories, gitDir };
      }
      // Git rejects a recursive alias; here it resolves to an unknown command.
      aliasMap.delete(word.toLowerCase());
      words.unshift(...splitAlias(expansion));
    }
  }
}

function splitAlias(expansion: string): string[] {
  const words = expansion.match(/(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|[^\s'"\\])+/gs) ?? [];
  return words.map((word) => word.replace(/['"\\]/g, ''));
}
