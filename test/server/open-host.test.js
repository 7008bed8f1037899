import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { computeBlobId } from '../../src/core/version.ts';
import { connectByInvite } from '../../src/link/connect.ts';
import { openHost } from '../../src/server/open-host.ts';
import { StoreLockedError } from '../../src/store/open-store.ts';

let directory, host, invite;
beforeEach(async () => {
  directory = mkdtempSync(join(tmpdir(), 'hive-host-'));
  host = await openHost(directory);
  ({ invite } = await host.listen('127.0.0.1:0'));
});
afterEach(async () => {
  await host.close();
  rmSync(directory, { recursive: true });
});

function connectMachine(name, channel = connectByInvite(invite), roots = ['a'.repeat(40)]) {
  const inbox = [];
  channel.listen({
    message: (message) => inbox.push(message),
    activity() {},
    closed: (refusal) => inbox.push({ type: 'closed', refusal }),
  });
  const send = (type, fields) => channel.send({ type, ...fields });
  const report = {
    name,
    user: '',
    root: '',
    branch: null,
    head: null,
    upstream: null,
    ahead: 0,
    behind: 0,
    state: 'synced',
    actors: [],
    dirtyCount: 0,
    dirty: [],
  };
  send('join', {
    machine: name,
    branch: 'main',
    isNewToBranch: true,
    roots,
    report,
    locks: [],
    claims: [],
    ledger: null,
  });
  const waitForMessage = (type) =>
    vi.waitFor(
      () => {
        expect(inbox.map((message) => message.type)).toContain(type);
        return inbox.splice(
          inbox.findIndex((message) => message.type === type),
          1,
        )[0];
      },
      { timeout: 4000, interval: 2 },
    );
  return { send, waitForMessage, channel };
}

async function connectPair() {
  const a = connectMachine('a', host.connect());
  await a.waitForMessage('delegation-granted');
  const b = connectMachine('b');
  await a.waitForMessage('recall');
  a.send('delegation-returned');
  await b.waitForMessage('snapshot');
  return [a, b];
}

const bytes = Buffer.from('text');
const save = {
  path: 'f',
  actor: 'x',
  version: `100644:${computeBlobId(bytes)}`,
  base: null,
  lock: true,
  bytes,
};

test('a save locks its path, and a waiting claim is granted on unlock', async () => {
  const [a, b] = await connectPair();
  a.send('save', { id: 1, baseSequence: 0, saves: [save] });
  expect((await b.waitForMessage('saved')).entries[0].bytes).toEqual(bytes);
  b.send('save', { id: 1, baseSequence: 1, saves: [{ ...save, path: 'f/g' }] });
  expect((await b.waitForMessage('save-ack')).rejected).toEqual([{ path: 'f/g', reason: 'held' }]);
  b.send('claim', { id: 2, actor: 'y', paths: [''], intent: '', ttlMs: 9000, wait: true });
  expect((await a.waitForMessage('claims')).waiters).toHaveLength(1);
  a.send('unlock', { paths: ['f'] });
  expect((await b.waitForMessage('granted')).id).toBe(2);
  b.send('save', { id: 3, baseSequence: 0, saves: [save] });
  expect((await b.waitForMessage('save-ack')).rejected).toEqual([{ path: 'f', reason: 'stale' }]);
  a.send('leave');
  expect(await b.waitForMessage('commit-reassigned')).toMatchObject({ paths: ['f'], committerMachine: 'b' });
});

test('a restart preserves the overlay, locks, ledger and invite', async () => {
  const [a] = await connectPair();
  a.send('save', { id: 1, baseSequence: 0, saves: [save] });
  a.send('record', {
    events: [{ machine: 'a', actor: 'x', id: 'e', at: 1, kind: 'decision', text: '', paths: [] }],
  });
  await a.waitForMessage('ledger');
  await expect(openHost(directory)).rejects.toThrow(StoreLockedError);
  await host.close();
  host = await openHost(directory);
  await host.resume();
  const c = connectMachine('c');
  expect(await c.waitForMessage('snapshot')).toMatchObject({
    seq: 1,
    overlay: [{ path: 'f' }],
    locks: [{ machine: 'a' }],
    openNotes: [{ id: 'e' }],
  });
  expect(await c.waitForMessage('ledger')).toMatchObject({ position: 1, events: [{ id: 'e' }] });
});

test('transfers a large blob intact', async () => {
  const [a, b] = await connectPair();
  const large = randomBytes(5_000_000);
  a.channel.sendBulk({ type: 'blob', blob: computeBlobId(large), bytes: large });
  b.send('get-blob', { blob: (await a.waitForMessage('stored')).blob });
  expect(large.equals((await b.waitForMessage('blob')).bytes)).toBe(true);
});

test('an unsafe path, unrelated history and a rotated invite are refused', async () => {
  const [, b] = await connectPair();
  b.send('save', { id: 1, baseSequence: 0, saves: [{ ...save, path: '.git/config' }] });
  expect((await b.waitForMessage('refused')).reason).toMatch(/\.git/);
  expect((await connectMachine('c', undefined, ['b'.repeat(40)]).waitForMessage('refused')).reason).toMatch(
    /no history/,
  );
  const rotatedInvite = await host.invite(true);
  expect((await connectMachine('d').waitForMessage('closed')).refusal).toMatch(/rotated/);
  const pasted = ` "${rotatedInvite.slice(0, 20)}\n${rotatedInvite.slice(20)}" `;
  expect((await connectMachine('d', connectByInvite(pasted)).waitForMessage('snapshot')).overlay).toEqual([]);
});

test('a ref update is verified against its pack, which is then served', async () => {
  const cwd = mkdtempSync(join(directory, 'repo-'));
  const git = (words, input) =>
    execFileSync('git', ['-c', 'user.name=T', '-c', 'user.email=t@example.com', ...words.split(' ')], {
      cwd,
      input,
      env: { PATH: process.env.PATH, HOME: cwd },
    });
  git('init -q -b main');
  const [from, to] = ['one', 'two'].map((name) => {
    writeFileSync(join(cwd, name), name);
    git('add .');
    git(`commit -qm ${name}`);
    return git('rev-parse HEAD').toString().trim();
  });
  const pack = git('pack-objects -q --revs --stdout', `${to}\n`);
  const [a, b] = await connectPair();
  const update = {
    id: 1,
    baseSequence: 0,
    from,
    to,
    replace: false,
    syncedPaths: [],
    committedEntries: [],
    pack,
  };
  a.send('update-ref', { ...update, from: null, to: from, paths: [], pack: undefined });
  await a.waitForMessage('ref-accepted');
  a.send('update-ref', { ...update, paths: ['one'] });
  expect((await a.waitForMessage('ref-rejected')).detail).toMatch(/changes two/);
  a.send('update-ref', { ...update, paths: ['two'] });
  await a.waitForMessage('ref-accepted');
  b.send('fetch', { want: to, haves: [from] });
  expect((await b.waitForMessage('packs')).packs).toEqual([pack]);
});
