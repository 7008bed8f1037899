// One actor: until stdin closes, reads a file, inserts a unique token as a line, and writes the file back.
// Prints the token of each successful save, and the error code of each failed one.
import { randomInt } from 'node:crypto';
import { appendFileSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { constants } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const MEAN_PAUSE_MS = 3000;
const [mount, ...files] = process.argv.slice(2);
const actor = process.env.HIVE_AGENT;

function readWithToken(path, token) {
  const lines = readFileSync(path, 'utf8').split('\n');
  return lines.toSpliced(randomInt(lines.length), 0, token).join('\n');
}

function saveByRename(path, token) {
  const temporaryPath = `${path}.tmp.${process.pid}.${Date.now()}`;
  try {
    writeFileSync(temporaryPath, readWithToken(path, token));
    renameSync(temporaryPath, path);
  } finally {
    rmSync(temporaryPath, { force: true });
  }
}

// No truncation: a kill between truncating and writing loses the content on any filesystem.
const saveInPlace = (path, token) => writeFileSync(path, readWithToken(path, token), { flag: 'r+' });
const saveByAppend = (path, token) => appendFileSync(path, `${token}\n`);
const saveNewFile = (path, token) => writeFileSync(`${path}-${token}`, `${token}\n`);
const SAVE_METHODS = [
  saveByRename,
  saveByRename,
  saveByRename,
  saveInPlace,
  saveInPlace,
  saveInPlace,
  saveByAppend,
  process.env.EDITS_ONLY ? saveByAppend : saveNewFile,
];

process.stdin.resume().on('end', () => process.exit());
for (let count = 1; ; count++) {
  await sleep(randomInt(2 * MEAN_PAUSE_MS));
  const token = `token-${actor}-${count}-end`;
  try {
    SAVE_METHODS[randomInt(SAVE_METHODS.length)](join(mount, files[randomInt(files.length)]), token);
    console.log(token);
  } catch (error) {
    // Node does not map ESTALE to a name in `error.code`.
    console.log(error.errno === -constants.errno.ESTALE ? 'ESTALE' : error.code);
  }
}
