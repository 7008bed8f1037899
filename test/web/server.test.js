import { once } from 'node:events';
import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { createTestEnvironment, expectSuccess, waitUntil } from '../support/environment.js';
import { startWeb } from './start-web.js';

let testEnvironment, mount, link;
beforeAll(async () => {
  testEnvironment = createTestEnvironment({ shared: true });
  mount = await testEnvironment.mountRepo(
    await testEnvironment.createRepo({ files: { 'a.txt': 'shared\n', '.gitignore': 'private.txt\n' } }),
  );
  ({ link } = await startWeb(mount));
});
afterAll(() => testEnvironment.close());

async function sendRequest(url, options) {
  const [response] = await once(request(url, options).end(), 'response');
  return { status: response.statusCode, headers: response.headers, body: await text(response) };
}
const callApi = (op, args) =>
  sendRequest(`${link}api/${op}?${new URLSearchParams({ args: JSON.stringify(args) })}`);

test('the link is on loopback, and its page has a strict Content-Security-Policy', async () => {
  expect(link).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/[\w-]{32}\/$/);
  const { status, headers } = await sendRequest(link);
  expect(status).toBe(200);
  expect(headers['referrer-policy']).toBe('no-referrer');
  expect(headers['content-security-policy']).toMatch(/^default-src 'none'/);
  expect(headers['content-security-policy']).not.toContain('unsafe');
});

test('an invalid token, Host or Origin is rejected with 403', async () => {
  const { origin } = new URL(link);
  const state = `${link}api/state`;
  const responses = await Promise.all([
    sendRequest(`${origin}/`),
    sendRequest(`${origin}/api/state`),
    sendRequest(`${origin}/${'x'.repeat(32)}/api/state`),
    sendRequest(state, { headers: { host: 'example.com' } }),
    sendRequest(state, { headers: { host: 'localhost.example.com' } }),
    sendRequest(state, { headers: { origin: 'http://example.com' } }),
    sendRequest(state, { headers: { origin: 'null' } }),
  ]);
  expect(responses.map(({ status }) => status)).toEqual(Array(7).fill(403));
  expect((await sendRequest(state, { headers: { origin } })).status).toBe(200);
});

test('rejects mutating operations, POST requests and invalid arguments', async () => {
  expect((await callApi('note', { kind: 'note', text: 'hello' })).status).toBe(404);
  expect((await callApi('invite', { rotate: false })).status).toBe(404);
  expect((await sendRequest(`${link}api/state`, { method: 'POST' })).status).toBe(405);
  expect((await callApi('file', { path: 7 })).status).toBe(400);
  expect((await sendRequest(`${link}api/file?args={`)).status).toBe(400);
});

test('local and withheld files are never served', async () => {
  await expectSuccess(
    mount.sh('echo hush > private.txt; echo KEY=hush > .env; ln -s private.txt link', { as: 'ada' }),
  );
  await waitUntil(async () =>
    expect(JSON.parse((await callApi('files', {})).body).sort()).toEqual(['.gitignore', 'a.txt', 'link']),
  );
  expect(JSON.parse((await callApi('file', { path: 'a.txt' })).body).text).toBe('shared\n');
  for (const path of [
    'private.txt',
    '.env',
    './.env',
    '.git/config',
    '.hive/session.json',
    '../home/.gitconfig',
  ]) {
    expect((await callApi('file', { path })).status, path).toBe(409);
    expect((await callApi('diff', { path })).body, path).not.toContain('hush');
  }
  expect((await callApi('file', { path: 'link' })).body).not.toContain('hush');
  expect((await callApi('diff', { actor: 'ada' })).body).not.toContain('hush');
});

test('a port in use gets a clear error, and SIGINT stops the server', async () => {
  const { code, stderr } = await mount.hive(['web', '--port', new URL(link).port]);
  expect([code, stderr]).toEqual([1, expect.stringContaining('Pick another with --port')]);
  const { server } = await startWeb(mount);
  server.kill('SIGINT');
  expect((await server.done).code).toBe(0);
});
