#!/usr/bin/env node
// The installed `hive` executable. Loading all CLI modules takes as long as starting Node, so the commands that
// agents run most often are also bundled into this single CommonJS file.
import type { CommandModule } from './program.ts';
import { runCli } from './start.ts';

const BUNDLED_COMMANDS = new Map<string | undefined, () => Promise<CommandModule>>([
  ['status', () => import('./commands/status.ts')],
  ['why', () => import('./commands/why.ts')],
  ['claim', () => import('./commands/claim.ts')],
  ['release', () => import('./commands/release.ts')],
  ['commit', () => import('./commands/commit.ts')],
  ['context', () => import('./commands/context.ts')],
  ['hook', () => import('./commands/hook.ts')],
]);
const FULL_CLI_MODULE = './hive.js';

const argv = process.argv.slice(2);
const loadCommand = BUNDLED_COMMANDS.get(argv[0] === '-C' ? argv[2] : argv[0]);
void (loadCommand
  ? runCli(argv, async () => ({ Commands: [await loadCommand()] }))
  : import(FULL_CLI_MODULE));
