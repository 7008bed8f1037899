// node writer.js DIRECTORY SEED
// Saves files until the mount fails. Prints the path and content label before each save, and "done" after it.
import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { generateContent, createRandom } from './random.js';

const [directory, seed] = process.argv.slice(2);
const random = createRandom(seed);
const pickRandomPath = () => `${directory}/${random(3)}/${random(5)}.txt`;

function runLoggedSave(kind, path, label, operation) {
  fs.writeSync(1, `${JSON.stringify({ kind, path, label })}\n`);
  operation();
  fs.writeSync(1, '"done"\n');
}

function removeIfPresent(path) {
  try {
    fs.unlinkSync(path);
  } catch (error) {
    if (error.code !== 'ENOENT') throw error;
  }
}

for (let step = 0; ; step++) {
  const [path, label, choice] = [pickRandomPath(), `${seed} ${step}`, random(5)];
  fs.mkdirSync(path.slice(0, path.lastIndexOf('/')), { recursive: true });
  if (choice === 0) {
    runLoggedSave('delete', path, null, () => removeIfPresent(path));
  } else if (choice < 3) {
    runLoggedSave('in-place', path, label, () => fs.writeFileSync(path, generateContent(label)));
  } else {
    fs.writeFileSync(`${directory}/next.part`, generateContent(label));
    runLoggedSave('rename', path, label, () => fs.renameSync(`${directory}/next.part`, path));
  }
  await sleep(random(4) === 0 ? random(120) : 0);
}
