#!/usr/bin/env node
import { runCli } from './start.ts';

await runCli(process.argv.slice(2), async () => (await import('./command-groups.ts')).COMMAND_GROUPS);
