import { expect, test } from 'vitest';
import { getGitOutput } from '../support/git-history.js';
import { createTestEnvironment, waitUntil } from '../support/environment.js';
import {
  runHive,
  LONG_DEBOUNCE_FLAGS,
  createTeam,
  LONG_TIMEOUT,
  SHORT_DEBOUNCE_FLAGS,
  runShell,
  waitForFile,
  waitForConvergence,
} from './support/team.js';

const LIST_TREE_SCRIPT = `find . -name .git -prune -o -name .hive -prune -o -printf '%p %y %l\\n' | sort
  find . -name .git -prune -o -name .hive -prune -o -type f -perm -u+x -print -o -type f -exec cksum {} + | sort`;
const CHANGES = [
  'echo new > new.txt; echo more >> a.txt; rm b.txt; : > empty; echo odd > "$(printf "caf\\351 \\n x")"',
  'mv new.txt moved.txt; mv src lib; chmod +x a.txt; ln -s lib/deep/x.js link; head -c 3000000 /dev/urandom > big.bin',
  'rm moved.txt; mkdir moved.txt; echo in > moved.txt/in; rm -r lib; echo file > lib; rm link; echo plain > link',
];

test.each([
  ['before it is committed', LONG_DEBOUNCE_FLAGS],
  ['as it is committed', SHORT_DEBOUNCE_FLAGS],
])('every kind of change reaches the other machine %s', async (_, flags) => {
  const files = { 'a.txt': 'a\n', 'b.txt': 'b\n', 'src/deep/x.js': 'x\n', 'src/y.js': 'y\n' };
  const { ann, ben, machines } = await createTeam(createTestEnvironment(), { files, flags });
  for (const change of CHANGES) {
    await runShell(ben, change);
    const { stdout } = await runShell(ben, LIST_TREE_SCRIPT);
    await waitUntil(
      async () => expect((await runShell(ann, LIST_TREE_SCRIPT)).stdout).toBe(stdout),
      LONG_TIMEOUT,
    );
  }
  await runHive(ben, ['sync']);
  await waitForConvergence(machines);
  expect((await runShell(ann, LIST_TREE_SCRIPT)).stdout).toBe((await runShell(ben, LIST_TREE_SCRIPT)).stdout);
  expect(await getGitOutput(ann, 'ls-tree', '--format=%(objectmode)', 'HEAD', 'a.txt')).toBe('100755');
});

test("a reader never sees a partial or mixed version of a peer's file", async () => {
  const { ann, ben } = await createTeam(createTestEnvironment(), { files: { data: 'a'.repeat(200_000) } });
  const reader = ann.start('node', [
    '-e',
    `for (let last = ''; last !== 'z'; Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2)) {
      const text = fs.readFileSync('data', 'latin1');
      const size = 200_000 + 9000 * (text.charCodeAt(0) % 97 % 5);
      if (text !== text[0].repeat(size)) throw new Error('Mixed: ' + text.length + ' of ' + [...new Set(text)]);
      if (last !== text[0]) console.log((last = text[0]));
    }`,
  ]);
  await waitUntil(() => reader.stdout === 'a\n');
  const writer = `for (const letter of 'bcdefghijklmnopqrstuvwxyz') {
    const file = fs.openSync('data', 'w');
    for (let left = 200 + 9 * (letter.charCodeAt(0) % 97 % 5); left--; ) fs.writeSync(file, letter.repeat(1000));
    fs.closeSync(file);
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 30);
  }`;
  expect(await ben.run('node', ['-e', writer], { as: 'dev' })).toMatchObject({ code: 0 });
  expect(await reader.done).toMatchObject({ code: 0, stderr: '' });
});

test('a file is sent only after it is closed, and an atomic replacement is sent as one change', async () => {
  const { ann, ben, machines } = await createTeam(createTestEnvironment(), { files: { 'a.txt': 'old\n' } });
  const writer = ben.start('sh', ['-c', 'exec 3> a.txt; echo half >&3; echo open; read _; echo rest >&3'], {
    as: 'slow',
    input: null,
  });
  await waitUntil(() => writer.stdout === 'open\n');
  await runShell(ben, 'echo later > later.txt');
  await waitForFile(ann, 'later.txt', 'later\n');
  expect(await ann.read('a.txt')).toBe('old\n');
  writer.stdin.end('\n');
  await waitForFile(ann, 'a.txt', 'half\nrest\n');
  await waitForConvergence(machines);

  const replace = "fs.writeFileSync('draft', 'whole'); fs.renameSync('draft', 'a.txt')";
  await runShell(ben, `cat a.txt; node -e "${replace}"`);
  await waitForFile(ann, 'a.txt', 'whole');
  await waitForConvergence(machines);
  expect((await runHive(ann, ['log', '--json'])).stdout).not.toContain('draft');
});
