import { resolve } from 'node:path';
import { expect, test } from 'vitest';
import { listHiveCommits } from '../support/git-history.js';
import { createTestEnvironment, waitUntil } from '../support/environment.js';
import { createTeam, LONG_TIMEOUT, runShell, waitForConvergence } from './support/team.js';

const MODULES = resolve(import.meta.dirname, '../../node_modules');
const WATCHERS_PROGRAM = `
  import { watch } from 'node:fs';
  import chokidar from '${MODULES}/chokidar/esm/index.js';
  import { createServer } from '${MODULES}/vite/dist/node/index.js';
  watch('src', (event, name) => console.log('fs', name));
  await new Promise((ready) =>
    chokidar.watch('src', { ignoreInitial: true }).on('all', (...event) => console.log('chokidar', event[0], event[1])).on('ready', ready));
  const vite = await createServer({ cacheDir: process.env.TMPDIR, logLevel: 'silent', server: { host: '127.0.0.1', port: 0 } });
  await vite.listen();
  console.log('ready', vite.resolvedUrls.local[0]);`;
const FILES = {
  'tsconfig.json': JSON.stringify({
    compilerOptions: { noEmit: true, types: [], lib: ['es5'], skipLibCheck: true },
    include: ['src'],
  }),
  'src/old.ts': 'export const old = 1;\n',
  'index.js': "console.log(import.meta.glob('./src/*.ts'));\n",
};

test("watchers react to a peer's create, edit and delete, and no change is sent back", async () => {
  const { ann, ben, machines } = await createTeam(createTestEnvironment(), { files: FILES });
  const watchers = ann.start('node', ['--input-type=module', '-e', WATCHERS_PROGRAM]);
  const tsc = ann.start('node', [`${MODULES}/typescript/bin/tsc`, '--watch', '--preserveWatchOutput']);
  const url = await waitUntil(() => /ready (\S+)/.exec(watchers.stdout)?.[1], LONG_TIMEOUT);
  await waitUntil(() => expect(tsc.stdout).toContain('Found 0 errors'), LONG_TIMEOUT);
  // Vite serves from its cache until its watcher invalidates the entry.
  const fetchText = async (path) => (await fetch(url + path)).text();
  expect(await fetchText('index.js')).not.toContain('new.ts');

  const expectReaction = async (change, event, expectedCompilerOutput) => {
    watchers.stdout = tsc.stdout = '';
    await runShell(ben, change, 'bob');
    await waitUntil(() => {
      expect(watchers.stdout).toContain('fs new.ts');
      expect(watchers.stdout).toContain(`chokidar ${event} src/new.ts`);
      expect(tsc.stdout).toContain(expectedCompilerOutput);
    }, LONG_TIMEOUT);
    await waitForConvergence(machines);
  };
  await expectReaction('echo "export const x = first;" > src/new.ts', 'add', "'first'");
  await waitUntil(async () => expect(await fetchText('index.js')).toContain('new.ts'));
  expect(await fetchText('src/new.ts')).toContain('first');
  await expectReaction('echo "export const x = second;" > src/new.ts', 'change', "'second'");
  await waitUntil(async () => expect(await fetchText('src/new.ts')).toContain('second'));
  await expectReaction('rm src/new.ts', 'unlink', 'Found 0 errors');
  await waitUntil(async () => expect(await fetchText('index.js')).not.toContain('new.ts'));

  expect((await listHiveCommits(ann)).map(({ actor }) => actor)).toEqual(['bob', 'bob', 'bob']);
  const saves = (await ann.getStatus()).activity.filter(({ kind }) => kind === 'save');
  expect(saves.map(({ actor }) => actor)).toEqual(['bob@ben', 'bob@ben', 'bob@ben']);
});
