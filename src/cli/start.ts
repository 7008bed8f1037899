import { reportFailure } from './failure.ts';
import type { CommandGroups } from './program.ts';

export async function runCli(argv: string[], loadCommands: () => Promise<CommandGroups>): Promise<void> {
  // Hooks run before and after every tool call, so they skip the argument parser unless `argv` has an option.
  const isHook = argv[0] === 'hook' && !argv.some((argument) => argument.startsWith('-'));
  try {
    if (isHook) return (await import('../agents/hooks/run-hook.ts')).runHook(argv.slice(1));
    const [{ runProgram }, commands] = await Promise.all([import('./program.ts'), loadCommands()]);
    await runProgram(argv, commands);
  } catch (error) {
    reportFailure(error);
  }
}
