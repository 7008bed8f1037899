// Overhead of `hive hook` per agent tool call, relative to an empty Node program.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createRepo, listTrackedFiles } from '../support/corpus.js';
import { getHiveProgram, mountHive } from '../support/hive.js';
import { formatAtMost, runInterleaved, printTable, formatNumber, measureMs } from '../support/measure.js';

export default async function runHookSuite({ scaleCount, rounds, budgetMs, scratch }) {
  const hive = mountHive(scratch, createRepo(scratch, 'hive', { fileCount: scaleCount(1000), seed: 1 }));
  const editToolCall = {
    tool_name: 'Edit',
    tool_input: { file_path: listTrackedFiles(scratch, hive.repo)[0] },
  };
  const [emptyProgram, payloadFile] = ['empty.cjs', 'payload.json'].map((name) => join(scratch.root, name));
  writeFileSync(emptyProgram, '');
  const command = [getHiveProgram(), 'hook'];
  const workloads = [
    { name: 'empty node', command: [emptyProgram] },
    { name: 'Before a turn', command, payload: { hook_event_name: 'UserPromptSubmit' } },
    { name: 'Before an edit', command, payload: { hook_event_name: 'PreToolUse', ...editToolCall } },
    { name: 'After an edit', command, payload: { hook_event_name: 'PostToolUse', ...editToolCall } },
    {
      name: 'Outside a mount',
      command,
      payload: { hook_event_name: 'PreToolUse', ...editToolCall, cwd: scratch.root },
    },
  ];

  console.log(`Medians of ${rounds * 6} interleaved runs.\n`);
  const options = { candidates: [hive], workloads, rounds: rounds * 6, budgetMs };
  const [[nodeMs, ...hooksMs]] = await runInterleaved(options, (_, { command, payload }) => {
    writeFileSync(payloadFile, JSON.stringify({ cwd: hive.dir, ...payload }));
    return measureMs(() =>
      scratch.run('sh', ['-c', 'exec "$@" < "$0"', payloadFile, process.execPath, ...command]),
    );
  });
  printTable([
    ['', 'ms', 'Empty node, ms', 'Times as long', 'Target'],
    ...hooksMs.map((ms, index) => [
      workloads[index + 1].name,
      formatNumber(ms),
      formatNumber(nodeMs),
      ...formatAtMost(ms / nodeMs, 1.5),
    ]),
  ]);
}
