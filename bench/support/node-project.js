import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { commitAll, writeCorpus } from './corpus.js';
import { PROJECT_ROOT } from './scratch.js';

const FILES_PER_PACKAGE = 50;
export const NPM_FLAGS = '--offline --ignore-scripts --no-audit --no-fund --no-update-notifier';

/**
 * Creates a TypeScript project in Git that npm can install offline: the real compiler and `packageCount`
 * generated packages. Every module differs on the branch `other`.
 */
export function createNodeProject(scratch, { packageCount, moduleCount, testCount }) {
  const repo = scratch.createDirectory('project');
  const tarballs = scratch.createDirectory('tarballs');
  const writeRepoFile = (path, text) => {
    mkdirSync(dirname(join(repo, path)), { recursive: true });
    writeFileSync(join(repo, path), text);
  };
  const packTarball = (name, parentDirectory) => {
    scratch.runShell(`tar c ${name} | gzip -1 > ${tarballs}/${name}.tgz`, parentDirectory);
    return [name, `file:${tarballs}/${name}.tgz`];
  };

  const dependencies = [packTarball('typescript', join(PROJECT_ROOT, 'node_modules'))];
  for (let index = 0; index < packageCount; index++) {
    const name = `package-${index}`;
    writeCorpus(join(tarballs, name), { fileCount: FILES_PER_PACKAGE - 1, seed: index + 1 });
    writeFileSync(join(tarballs, name, 'package.json'), JSON.stringify({ name, version: '1.0.0' }));
    dependencies.push(packTarball(name, tarballs));
  }
  writeRepoFile(
    'package.json',
    JSON.stringify({ type: 'module', dependencies: Object.fromEntries(dependencies) }),
  );
  const compilerOptions = {
    strict: true,
    module: 'nodenext',
    lib: ['es2022'],
    skipLibCheck: true,
    outDir: 'dist',
  };
  writeRepoFile('tsconfig.json', JSON.stringify({ compilerOptions, include: ['src'] }));
  writeRepoFile('.gitignore', 'node_modules\ndist\n');
  for (let index = 0; index < moduleCount; index++)
    writeRepoFile(`src/module-${index}.ts`, generateModuleSource(index));
  for (let index = 0; index < testCount; index++)
    writeRepoFile(`test/part-${index}.test.js`, generateTestSource(index, testCount, moduleCount));
  scratch.runShell(`npm install --package-lock-only ${NPM_FLAGS}`, repo);

  commitAll(scratch, repo);
  scratch.runShell(
    "git switch -qc other && sed -i '1i // Other' src/* && git commit -qam Other && git switch -q -",
    repo,
  );
  return repo;
}

/** Module `index` imports module `index >> 1`. */
function generateModuleSource(index) {
  const functions = Array.from(
    { length: 10 },
    (_, functionIndex) => `export function sum${functionIndex}(items: readonly { size: number }[]): number {
  return items.filter(({ size }) => size > ${functionIndex}).reduce((total, { size }) => total + size, ${index});
}\n`,
  );
  return `${index > 0 ? `export * as parent from './module-${index >> 1}.js';\n` : ''}${functions.join('')}`;
}

function generateTestSource(shardIndex, shardCount, moduleCount) {
  return `import assert from 'node:assert';
import test from 'node:test';
for (let n = ${shardIndex}; n < ${moduleCount}; n += ${shardCount})
  test('module ' + n, async () => assert.equal((await import('../dist/module-' + n + '.js')).sum0([]), n));
`;
}
