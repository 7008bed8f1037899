import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const WORDS = 'const return function import export await value index result options error null'.split(' ');
const FILES_PER_DIRECTORY = 9;

/**
 * Writes a source-like tree of many small and a few large files under `root`, and returns their paths.
 * Deterministic for a given `seed`.
 */
export function writeCorpus(root, { fileCount, seed, maxLineCount = Infinity }) {
  let state = seed;
  const random = () => (state = (state * 48271) % 2147483647) / 2147483647;
  const pickRandom = (items) => items[Math.floor(random() * items.length)];
  const generateLine = () => `${Array.from({ length: 6 }, () => pickRandom(WORDS)).join(' ')};\n`;
  const lines = Array.from({ length: 1000 }, generateLine);
  const directories = [''];
  const paths = [];
  mkdirSync(root, { recursive: true });
  for (let index = 0; index < fileCount; index++) {
    if (index % FILES_PER_DIRECTORY === 0) {
      directories.push(join(pickRandom(directories), `part-${index}`));
      mkdirSync(join(root, directories.at(-1)));
    }
    const length = Math.min(maxLineCount, Math.ceil(8 * 2 ** (random() * 5 + random() ** 8 * 5)));
    const text = Array.from({ length }, () => pickRandom(lines)).join('');
    paths.push(join(directories.at(-1), `file-${index}.js`));
    writeFileSync(join(root, paths.at(-1)), text);
  }
  return paths;
}

/** Creates a Git repo whose only commit contains `corpus`. */
export function createRepo(scratch, name, corpus) {
  const repo = scratch.createDirectory(name);
  writeCorpus(repo, corpus);
  return commitAll(scratch, repo);
}

/** Initializes a Git repo in `directory` and commits its contents. */
export function commitAll(scratch, directory) {
  // Write blobs directly to one pack, which saves minutes at 100,000 files.
  const add = 'git -c core.bigFileThreshold=0 -c core.compression=1 add -A';
  scratch.runShell(
    `git init -q && ${add} && git -c gc.auto=0 commit -qm Corpus && git -c pack.window=0 gc -q`,
    directory,
  );
  return directory;
}

export function listTrackedFiles(scratch, repo) {
  return scratch.runShell('git ls-files', repo).trimEnd().split('\n');
}
