// node update-worker.js FILE LINE COUNT in-place|rename
// Performs COUNT read-modify-write cycles on FILE, each appending a number to line LINE. Prints the error
// counts.
import { readFileSync, renameSync, writeFileSync } from 'node:fs';
import { constants } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';

const WRITE_DELAY_MS = 2;
/** Periodically delay long enough for a lock with a short quiet window to pass to another worker. */
const LONG_WRITE_DELAY = { every: 10, ms: 300 };
const RETRY_DELAY_MS = 30;

const [file, lineIndex, updateCount, saveStyle] = process.argv.slice(2);
const errorCounts = { EBUSY: 0, ESTALE: 0 };

async function updateFile(updateNumber, delayMs) {
  const lines = readFileSync(file, 'utf8').split('\n');
  await sleep(delayMs);
  lines[lineIndex] = `${lines[lineIndex] ?? ''} ${lineIndex}.${updateNumber}`;
  const target = saveStyle === 'rename' ? `${file}.${lineIndex}.tmp` : file;
  writeFileSync(target, lines.join('\n'));
  if (target !== file) renameSync(target, file);
}

for (let updateNumber = 1; updateNumber <= Number(updateCount); updateNumber++) {
  for (
    let delayMs = updateNumber % LONG_WRITE_DELAY.every ? WRITE_DELAY_MS : LONG_WRITE_DELAY.ms;
    ;
    delayMs = WRITE_DELAY_MS
  ) {
    try {
      await updateFile(updateNumber, delayMs);
      break;
    } catch (error) {
      // Node does not map ESTALE to a name in `error.code`.
      const code = Object.keys(errorCounts).find((name) => constants.errno[name] === -error.errno);
      if (!code) throw error;
      errorCounts[code]++;
      await sleep(RETRY_DELAY_MS);
    }
  }
}
console.log(JSON.stringify(errorCounts));
