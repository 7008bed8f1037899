// Runs each case in its own subdirectory of the working directory, and prints the results as JSON.
import { mkdirSync } from 'node:fs';
import { cases } from './posix-cases.js';

const base = process.cwd();
const outcomes = Object.entries(cases).map(([name, run], index) => {
  mkdirSync(`${base}/case-${index}`);
  process.chdir(`${base}/case-${index}`);
  try {
    run();
    return [name, 'passed'];
  } catch (error) {
    return [name, error.stack];
  }
});
console.log(JSON.stringify(Object.fromEntries(outcomes)));
