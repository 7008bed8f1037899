import { expect, onTestFinished } from 'vitest';
import { computeBlobId } from '../../../src/core/version.ts';
import { waitUntil } from '../../support/environment.js';

/** Joins over `channel` as `name`, then sends only what the test passes to `send`. It does not ping. */
export function createFakePeer(name, channel) {
  const inbox = [];
  channel.listen({
    message: (message) => inbox.push(message),
    activity() {},
    closed: (refusal) => inbox.push({ type: 'closed', refusal }),
  });
  onTestFinished(() => channel.close());
  const send = (type, fields) => channel.send({ type, ...fields });
  const waitForMessage = async (type) => {
    await waitUntil(() => expect(inbox.map((message) => message.type)).toContain(type));
    const index = inbox.findIndex((message) => message.type === type);
    return inbox.splice(index, 1)[0];
  };
  const git = { branch: 'main', head: null, upstream: null, ahead: 0, behind: 0, dirtyCount: 0, dirty: [] };
  const report = { ...git, name, user: name, root: '', state: 'synced', actors: [] };
  send('join', {
    machine: name,
    branch: 'main',
    isNewToBranch: true,
    roots: [],
    report,
    locks: [],
    claims: [],
    ledger: null,
  });
  return { send, waitForMessage, inbox, channel };
}

export function buildSave(path, text, mode = '100644') {
  const bytes = Buffer.from(text);
  return { path, actor: 'x', version: `${mode}:${computeBlobId(bytes)}`, base: null, lock: false, bytes };
}
