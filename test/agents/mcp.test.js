import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { isRunning, expectSuccess, waitUntil } from '../support/environment.js';
import { LINES, mountTestRepo } from './mount-fixture.js';

async function connectToServer(mount) {
  const server = mount.start('hive', ['mcp'], { env: { HIVE_ACTOR: 'me' }, input: null });
  let lastId = 0;
  async function sendRequest(method, params) {
    const id = ++lastId;
    server.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id, method, params })}\n`);
    const parseReplies = () =>
      server.stdout
        .split('\n')
        .slice(0, -1)
        .map((line) => JSON.parse(line));
    return (await waitUntil(() => parseReplies().find((reply) => reply.id === id) ?? false)).result;
  }
  await sendRequest('initialize', {
    protocolVersion: '2025-06-18',
    capabilities: {},
    clientInfo: { name: 'test', version: '1' },
  });
  async function callTool(name, args = {}) {
    const { content, isError } = await sendRequest('tools/call', { name: `hive_${name}`, arguments: args });
    return (isError ? 'Error: ' : '') + content[0].text;
  }
  return { server, callTool };
}

test('claims, edits the live file, commits and undoes, as one actor', async () => {
  const mount = await mountTestRepo({ flags: ['--quiet-ms', '60000'] });
  const { callTool } = await connectToServer(mount);
  expect(await callTool('read', { path: 'a.txt' })).toBe(LINES);
  await expectSuccess(
    mount.sh('sed -i s/one/ONE/ a.txt; hive commit; hive claim b.txt --intent Renaming', { as: 'ada' }),
  );
  expect(await callTool('edit', { path: 'b.txt', find: 'one', replace: '1' })).toMatch(
    /^Error: .*ada.*Renaming/,
  );
  expect(await callTool('claim', { paths: ['a.txt'], intent: 'Count' })).toBe('Claimed a.txt.');
  expect(await callTool('edit', { path: 'a.txt', find: 'one', replace: '1' })).toMatch(
    /^Error: .*not in the file/,
  );
  expect(await callTool('edit', { path: 'a.txt', find: 'f', replace: 'F' })).toMatch(
    /^Error: .*more than once/,
  );
  expect(await callTool('edit', { path: 'a.txt', find: 'five', replace: '$&' })).toBe('Edited a.txt.');
  expect(await mount.read('a.txt')).toBe('ONE\ntwo\nthree\nfour\n$&\n');
  expect(await callTool('commit')).toMatch(/^Committed \w+ "Count"/);
  expect(await callTool('undo')).toContain('Reverted the change to a.txt');
  expect(await mount.read('a.txt')).toBe(LINES.replace('one', 'ONE'));
  await callTool('note', { kind: 'question', text: 'Tabs?' });
  expect(await callTool('release')).toBe('Released a.txt.');
  expect(await callTool('context')).toMatch(/You are me[^]*me: "Tabs\?"/);
});

test('concurrent calls lose no edit, and a waiting claim does not block them', async () => {
  const mount = await mountTestRepo();
  const { callTool } = await connectToServer(mount);
  await expectSuccess(mount.hive(['claim', 'b.txt'], { as: 'ada' }));
  const claim = callTool('claim', { paths: ['b.txt'], intent: 'Next', wait: true });
  const words = LINES.trim().split('\n');
  await Promise.all(
    words.map((find) => callTool('edit', { path: 'a.txt', find, replace: find.toUpperCase() })),
  );
  expect(await mount.read('a.txt')).toBe(LINES.toUpperCase());
  await expectSuccess(mount.hive(['release'], { as: 'ada' }));
  expect(await claim).toBe('Claimed b.txt.');
});

test('an edit keeps the encoding and line endings, and accesses only shared files', async () => {
  const latin1 = (text) => Buffer.from(text, 'latin1');
  const mount = await mountTestRepo({
    files: { 'old.txt': latin1('caf\xe9\r\na\r\nb\r\n'), '.gitignore': 'mine\n' },
  });
  const { callTool } = await connectToServer(mount);
  await callTool('edit', { path: 'old.txt', find: 'a\nb', replace: 'x\ny' });
  expect(readFileSync(join(mount.repo, 'old.txt'))).toEqual(latin1('caf\xe9\r\nx\r\ny\r\n'));
  await expectSuccess(mount.sh('echo e > mine; echo e > .env; ln -s ~/.gitconfig link'));
  for (const path of ['mine', '.env', 'link', '.git/config', '../home/.gitconfig']) {
    expect(await callTool('read', { path })).toMatch(/^Error: .*(shared?s?|outside)/);
    expect(await callTool('edit', { path, find: 'e', replace: '' })).toMatch(/^Error: .*(shared?s?|outside)/);
  }
});

test('starts only the commands in the settings, and stops them on exit', async () => {
  const mount = await mountTestRepo();
  const { server, callTool } = await connectToServer(mount);
  expect(await callTool('lease_start', { name: 'dev', command: 'true' })).toMatch(
    /^Error: No command is set up/,
  );
  await expectSuccess(mount.git('config', 'hive.lease.dev.command', 'echo up $$; exec sleep 60'));
  expect(await callTool('lease_status')).toContain('dev: free');
  const startLease = async () => {
    await callTool('lease_start', { name: 'dev' });
    return waitUntil(async () => Number(/> up (\d+)/.exec(await callTool('console', { name: 'dev' }))?.[1]));
  };
  const first = await startLease();
  expect(await callTool('lease_status')).toContain('dev: held by me');
  expect(await callTool('lease_stop', { name: 'dev' })).toBe('Stopped dev.');
  const second = await startLease();
  server.stdin.end();
  await server.done;
  expect([first, second].filter(isRunning)).toEqual([]);
});

test('in a repo that is not mounted, it does not fall back to the only mount', async () => {
  const mount = await mountTestRepo();
  const clone = mount.testEnvironment.inDirectory(await mount.testEnvironment.cloneRepo(mount.repo));
  const { callTool } = await connectToServer(clone);
  expect(await callTool('edit', { path: 'a.txt', find: 'one', replace: '1' })).toMatch(
    /^Error: .*not mounted/,
  );
  expect(await mount.read('a.txt')).toBe(LINES);
  expect((await expectSuccess(clone.hive(['status']))).stderr).toContain(`this is about ${mount.dir}`);
});
