import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { createTestEnvironment, expectSuccess, waitUntil } from '../support/environment.js';

const WRITES = [
  'echo bob > src/held.txt',
  'echo bob >> src/held.txt',
  'sed -i s/alice/bob/ src/held.txt',
  'rm src/held.txt',
  'rm -r src',
  'mv src/held.txt moved.txt',
  'mv spare.txt src/held.txt',
  'mv src moved',
  'cp spare.txt src/held.txt',
  'truncate -s 0 src/held.txt',
  'chmod +x src/held.txt',
  'echo bob > soft-link',
  'echo bob > directory-link/held.txt',
  'echo bob > hard-link',
  'ln src/held.txt new-link',
];
const SNAPSHOT_SCRIPT =
  'find . -name .git -prune -o -printf "%p %y %m\\n" | sort; cat src/held.txt spare.txt';

describe.each([
  ['a lock', 'echo alice > src/held.txt'],
  ['a claim', 'hive claim src/held.txt'],
])('while alice has %s on a file', (_, acquireScript) => {
  let testEnvironment, mount, before;

  beforeAll(async () => {
    testEnvironment = createTestEnvironment({ shared: true });
    const repo = await testEnvironment.createRepo({
      files: { 'src/held.txt': 'for alice\n', 'spare.txt': 'spare\n' },
    });
    const links = 'ln -s src/held.txt soft-link; ln -s src directory-link; ln src/held.txt hard-link';
    await expectSuccess(testEnvironment.inDirectory(repo).sh(`${links}; git add -A; git commit -qm Links`));
    mount = await testEnvironment.mountRepo(repo, ['--quiet-ms', '600000']);
    await expectSuccess(mount.sh(acquireScript, { as: 'alice' }));
    before = (await mount.sh(SNAPSHOT_SCRIPT)).stdout;
  });
  afterAll(() => testEnvironment.close());

  test.each(WRITES)("bob's `%s` fails with EBUSY and changes nothing", async (script) => {
    const { code, stderr } = await mount.sh(script, { as: 'bob' });
    expect(stderr).toContain('Device or resource busy');
    expect(code).not.toBe(0);
    // GNU sed leaves its temporary file behind when the rename fails.
    await mount.sh('rm -f src/sed??????', { as: 'bob' });
    expect((await testEnvironment.inDirectory(mount.repo).sh(SNAPSHOT_SCRIPT)).stdout).toBe(before);
  });

  test('hive why names alice, with or without the path', async () => {
    await mount.sh(WRITES[0], { as: 'bob' });
    expect((await mount.hive(['why'], { as: 'bob' })).stdout).toMatch(/^.*alice/);
    expect((await mount.hive(['why', 'src/held.txt'], { as: 'bob' })).stdout).toMatch(/^.*alice/);
  });
});

test('two plain terminals are identified as different actors', async () => {
  const testEnvironment = createTestEnvironment();
  const mount = await testEnvironment.mountRepo(await testEnvironment.createRepo(), ['--quiet-ms', '600000']);
  const socket = `${testEnvironment.root}/tmux`;
  const tmux = (...args) => expectSuccess(testEnvironment.run('tmux', ['-S', socket, ...args]));
  testEnvironment.start('tmux', ['-S', socket, '-D']);
  await waitUntil(() => expectSuccess(testEnvironment.run('test', ['-S', socket])));
  for (const name of ['a', 'b']) await tmux('new-session', '-d', '-s', name, '-c', mount.dir, 'bash --norc');

  async function typeAndExpect(terminal, line, expected) {
    await tmux('send-keys', '-t', `${terminal}:`, line, 'Enter');
    await waitUntil(async () => {
      expect((await tmux('capture-pane', '-pJ', '-t', `${terminal}:`)).stdout).toMatch(expected);
    });
  }
  await typeAndExpect('a', 'echo one > README.md; sh -c "echo two >> README.md"; echo code $?', /code 0/);
  await typeAndExpect('b', 'echo three > README.md', /resource busy/);
  const [{ actor }] = (await mount.getStatus()).locks;
  await typeAndExpect('b', 'hive why', actor);
  expect(await mount.read('README.md')).toBe('one\ntwo\n');
});
