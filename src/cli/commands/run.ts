import { spawn } from 'node:child_process';
import type { Command } from 'commander';
import { disableSharedServer } from '../../agents/own-process.ts';
import { CannotRunError } from '../../control/child-exit.ts';
import { callDaemon } from '../../control/client.ts';
import { UsageError } from '../../core/errors.ts';
import { superviseChild } from '../child-process.ts';
import { formatExamples, createExclusiveOptions, parseName } from '../options.ts';
import { resolveDirectoryInMount, resolveMount } from '../resolve-paths.ts';
import { callWithProgress } from '../progress.ts';

interface Options {
  readonly as?: string;
  readonly wait?: true;
  readonly force?: true;
}

export function registerCommand(program: Command): void {
  const command = program
    .command('run')
    .description('run a command in the mount as one actor')
    .usage('[options] -- <command...>')
    .argument('<command...>', 'the program and its arguments')
    .option('--as <name>', "the actor's name", parseName);
  createExclusiveOptions({
    wait: 'wait until a whole-tree Git command may run',
    force: "run a whole-tree Git command despite others' work",
  }).forEach((option) => command.addOption(option));
  command
    .passThroughOptions()
    .addHelpText('after', formatExamples('hive run --as reviewer -- claude', 'hive run --wait -- git pull'))
    .action(runAsActor);
}

async function runAsActor(
  [program = '', ...args]: string[],
  options: Options,
  command: Command,
): Promise<void> {
  if (program === '') throw new UsageError('The command is empty. Name a program after "--".');
  const mount = resolveMount(command);
  const cwd = resolveDirectoryInMount(command, mount);
  const { actor } = await callDaemon(mount, 'run', { as: options.as, force: options.force ?? false });
  if (options.wait) {
    const { getGitEffect } = await import('../../git/command-effect.ts');
    const switching = getGitEffect([program, ...args], {}) === 'switch';
    await callWithProgress(mount, 'turn', { switching }, 'Waiting for others to finish');
  }
  const env = { ...process.env, HIVE_AGENT: actor, PWD: cwd };
  try {
    process.exitCode = await superviseChild(
      spawn(program, disableSharedServer(program, args), { cwd, env, stdio: 'inherit' }),
    );
  } catch (error) {
    throw new CannotRunError(program, error);
  }
}
