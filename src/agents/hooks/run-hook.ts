import { readFileSync, writeSync } from 'node:fs';
import { handleHook } from './handle-hook.ts';
import { parseHookCall } from './hook-call.ts';

/** Runs before and after every tool call, so it imports few modules. Its failure must never block the agent. */
export function runHook(argv: string[]): void {
  try {
    const hook = parseHookCall(readFileSync(0, 'utf8'), argv, process.env);
    const { json, stderr, code } = hook ? handleHook(hook) : {};
    if (json) writeSync(1, `${JSON.stringify(json)}\n`);
    if (stderr) writeSync(2, `${stderr}\n`);
    process.exitCode = code;
  } catch (error) {
    if (process.env.HIVE_DEBUG) console.error(error);
  }
}
