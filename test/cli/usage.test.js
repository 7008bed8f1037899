import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import manifest from '../../package.json';
import { findSystemProblem } from '../../src/cli/system.ts';
import { createTestEnvironment } from '../support/environment.js';
import { expectCliError } from './expect-cli-error.js';

test('--version prints the version of the package', async () => {
  expect(await createTestEnvironment().hive(['--version'])).toMatchObject({
    code: 0,
    stdout: `${manifest.version}\n`,
  });
});

test('every command has an example in its help and an entry in the manual', async () => {
  const testEnvironment = createTestEnvironment();
  const manual = readFileSync(new URL('../../docs/commands.md', import.meta.url), 'utf8');
  const names = (await testEnvironment.hive(['--help'])).stdout.match(/(?<=^ {2})(?!help|hive)[a-z]+/gm);
  expect(names).toEqual(expect.arrayContaining(['mount', 'purge', 'serve']));
  for (const name of names) {
    const { code, stdout } = await testEnvironment.hive([name, '--help']);
    expect(code).toBe(0);
    expect(stdout).toMatch(new RegExp(`Examples?:[^]*hive ${name}\\b`));
    expect(manual).toContain(`\`hive ${name}`);
  }
});

test.each([
  [['stauts'], /unknown command 'stauts'\n\(Did you mean status\?\)/],
  [['status', '--jsn'], /unknown option '--jsn'[^]*hive status --help/],
  [['status', 'extra'], /too many arguments/],
  [['claim'], /missing required argument 'path'/],
  [['claim', 'a', '--ttl', '10'], /such as 90s, 10m or 2h/],
  [['claim', 'a', '--ttl', '25h'], /up to 24h/],
  [['log', '-n', '0'], /from 1 to 10000/],
  [['mount', 'repo'], /hive mount REPO DIR/],
  [['mount', '--push'], /hive mount REPO DIR/],
  [['mount', 'a', 'b', '--quiet-ms', 'soon'], /whole number/],
  [['run', '--wait', '--force', '--', 'true'], /cannot be used with/],
  [['resolve', 'a'], /--mine, --theirs and --markers/],
  [['sync', '--mine', '--theirs'], /cannot be used with/],
  [['note'], /text is empty/],
  [['note', '--kind', 'rumour', 'x'], /note, question, decision/],
  [['serve'], /--data/],
  [['\x1b[2J'], /unknown command '\\x1b\[2J'/],
])('hive %j is a usage error', async (args, message) => {
  expectCliError(await createTestEnvironment().hive(args), message, 2);
});

test('a text over the length limit is refused without being echoed', async () => {
  const result = await createTestEnvironment().hive(['note', 'x'.repeat(5000)]);
  expectCliError(result, /^hive: The text has 5000 characters. Shorten it to 4000.\n$/, 2);
});

test('with no mount, a command explains how to create one', async () => {
  const testEnvironment = createTestEnvironment();
  expectCliError(await testEnvironment.hive(['status']), /not in a Hive mount.*hive mount REPO DIR/);
  expectCliError(await testEnvironment.hive(['-C', 'nowhere', 'status']), /no directory ".*nowhere"/);
});

test('a repo that contains a regular .hive/control file is not detected as a mount', async () => {
  const testEnvironment = createTestEnvironment();
  const repo = testEnvironment.inDirectory(
    await testEnvironment.createRepo({ files: { '.hive/control': 'mine\n' } }),
  );
  expectCliError(await repo.hive(['status']), /not in a Hive mount/);
  expect(await repo.read('.hive/control')).toBe('mine\n');
});

test('a closed pipe is not an error', async () => {
  const script = 'exec > >(true); wait $!; hive --help';
  expect(await createTestEnvironment().sh(script)).toMatchObject({ code: 0, stderr: '' });
});

test.each([
  ['linux', '6.1.0-18-amd64', /^undefined$/],
  ['linux', '5.15.153.1-microsoft-standard-WSL2', /^undefined$/],
  ['linux', '4.4.0-19041-Microsoft', /WSL1 has no FUSE/],
  ['darwin', '24.0.0', /needs Linux/],
  ['win32', '10.0.22631', /inside WSL2/],
])('the system check for %s %s matches %s', (platform, kernel, expected) => {
  expect(String(findSystemProblem(platform, kernel))).toMatch(expected);
});
