import { Command, CommanderError } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { getErrorCode } from '../core/errors.ts';
import { escapeUnprintableLines } from '../core/terminal-text.ts';
import { reportFailure } from './failure.ts';
import { formatExamples } from './options.ts';
import { requireSupportedSystem } from './system.ts';

export interface CommandModule {
  registerCommand(program: Command): void;
}

/** Command modules, keyed by help heading. */
export type CommandGroups = Record<string, readonly CommandModule[]>;

const DIRECTORY_OPTION = ['-C <dir>', 'act as if started in this directory'] as const;

export async function runProgram(argv: readonly string[], groups: CommandGroups): Promise<void> {
  process.on('uncaughtException', (error) => {
    // EPIPE from a reader that exits early, such as `head`, is not a failure.
    if (getErrorCode(error) !== 'EPIPE') reportFailure(error);
    process.exit();
  });
  try {
    await buildProgram(groups).parseAsync(argv, { from: 'user' });
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    process.exitCode = error.exitCode === 0 ? 0 : 2;
  }
}

function buildProgram(groups: CommandGroups): Command {
  const program = new Command('hive')
    .description('Lets several coding agents share one Git repo without overwriting each other.')
    .version(manifest.version, '-V, --version', 'show the version')
    .helpOption('-h, --help', 'show help')
    .helpCommand(false)
    .option(...DIRECTORY_OPTION)
    .enablePositionalOptions()
    .exitOverride()
    .showHelpAfterError('Run "hive --help" for the commands.')
    .configureOutput({
      outputError: (text, write) => write(escapeUnprintableLines(text.replace(/^error:/, 'hive:'))),
    })
    .addHelpText('after', formatExamples('hive mount ~/code/app ~/hive/app', 'hive claim --help'))
    .hook('preAction', (_, command) => {
      if (command.name() !== 'doctor') requireSupportedSystem();
    });

  for (const [heading, commands] of Object.entries(groups)) {
    program.commandsGroup(`${heading}:`);
    for (const command of commands) command.registerCommand(program);
  }
  program.helpCommand('help [command]', 'show help for a command');
  for (const command of program.commands) {
    command
      .option(...DIRECTORY_OPTION)
      .showHelpAfterError(`Run "hive ${command.name()} --help" for its usage.`);
  }
  return program;
}
