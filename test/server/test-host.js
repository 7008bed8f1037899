import { setImmediate } from 'node:timers/promises';
import { onTestFinished } from 'vitest';
import { computeBlobId } from '../../src/core/version.ts';
import { PING_INTERVAL_MS } from '../../src/protocol/channel.ts';
import { hostMessage, machineMessage } from '../../src/protocol/messages.ts';
import { Host } from '../../src/server/host.ts';
import { MemoryStore } from '../support/memory-store.js';

export const buildCommitId = (digit) => (digit === null ? null : String(digit).repeat(40));

/** Opens a host with a fake clock. Each operation resolves when the host is idle, unless `store` does I/O. */
export async function openTestHost({ store = new MemoryStore(), shared = true } = {}) {
  let now = 1000;
  const timers = new Set();
  const peers = [];
  const clock = {
    now: () => now,
    after(delayMs, run) {
      const timer = { dueAt: now + delayMs, run };
      timers.add(timer);
      return () => timers.delete(timer);
    },
  };
  let verification = null;
  const validateRefUpdate = async () => verification;
  const host = await Host.open({ store, clock, validateRefUpdate, newId: () => 'epoch', shared });
  onTestFinished(() => host.close());
  return {
    host,
    store,
    timers,
    async addPeer(name) {
      const peer = new TestPeer(host, name);
      peers.push(peer);
      await peer.join('main');
      return peer;
    },
    /** Blocks pack verification until the returned function is called with its result. */
    pauseVerification() {
      let resolveVerification;
      verification = new Promise((resolve) => (resolveVerification = resolve));
      return (rejectionReason = null) => {
        resolveVerification(rejectionReason);
        verification = null;
        return setImmediate();
      };
    },
    async advanceClock(durationMs) {
      for (const end = now + durationMs; now < end;) {
        now = Math.min(end, now + PING_INTERVAL_MS, ...[...timers].map(({ dueAt }) => dueAt));
        for (const peer of peers) peer.listener.activity();
        for (const timer of [...timers]) if (timer.dueAt <= now && timers.delete(timer)) timer.run();
        await setImmediate();
      }
    },
  };
}

/** A scripted machine. Messages in both directions are validated against the protocol's schemas. */
class TestPeer {
  inbox = [];
  /** If true, `recall` is answered with `delegation-returned`. */
  returnsDelegation = true;
  #lastId = 0;

  constructor(host, name) {
    this.name = name;
    const send = (message) => {
      this.inbox.push(hostMessage.parse(message));
      if (message.type === 'recall' && this.returnsDelegation) void this.send('delegation-returned');
    };
    const listen = (listener) => (this.listener = listener);
    host.accept({ send, sendBatched: send, sendBulk: send, close() {}, listen });
  }

  send(type, fields) {
    this.listener.message(machineMessage.parse({ type, id: ++this.#lastId, ...fields }));
    return setImmediate();
  }

  /** Removes and returns the received messages of the given `types`. */
  takeMessages(...types) {
    const messages = this.inbox.filter(({ type }) => types.includes(type));
    this.inbox = this.inbox.filter(({ type }) => !types.includes(type));
    return messages;
  }

  takeTypes(...types) {
    return this.takeMessages(...types).map(({ type }) => type);
  }

  /** Returns 'accepted' or the rejection reason for each decided `update-ref`. */
  takeRefResults() {
    return this.takeMessages('ref-accepted', 'ref-rejected').map(({ reason }) => reason ?? 'accepted');
  }

  join(branch) {
    const { name } = this;
    const git = { branch, head: null, upstream: null, ahead: 0, behind: 0, dirtyCount: 0, dirty: [] };
    const report = { ...git, name, user: name, root: '', state: 'synced', actors: [] };
    const state = { isNewToBranch: false, roots: [], locks: [], claims: [], ledger: null };
    return this.send('join', { machine: name, branch, report, ...state });
  }

  disconnect() {
    this.listener.closed();
    return setImmediate();
  }

  acquireLease(...paths) {
    return this.send('acquire-commit-lease', { paths });
  }

  releaseLease() {
    return this.send('release-commit-lease');
  }

  lock(path, burst = false) {
    return this.send('lock', { actor: 'x', paths: [path], burst });
  }

  unlock(path) {
    return this.send('unlock', { paths: [path] });
  }

  claim(path, fields) {
    return this.send('claim', {
      actor: 'x',
      paths: [path],
      intent: '',
      ttlMs: 60_000,
      wait: false,
      ...fields,
    });
  }

  releaseClaims() {
    return this.send('release', { actor: 'x', paths: null, force: false });
  }

  save(path, baseSequence) {
    const bytes = Buffer.from(this.name);
    const version = `100644:${computeBlobId(bytes)}`;
    const saves = [{ path, actor: 'x', version, base: null, lock: false, bytes }];
    return this.send('save', { baseSequence, saves });
  }

  /** `from` and `to` are digits for `buildCommitId`, or null. */
  updateRef(from, to, fields) {
    return this.send('update-ref', {
      baseSequence: 1,
      from: buildCommitId(from),
      to: buildCommitId(to),
      replace: false,
      paths: [],
      syncedPaths: [],
      committedEntries: [],
      pack: Buffer.from('pack'),
      ...fields,
    });
  }
}

/** Three machines on a branch with head 1 and `seq` 1. Nobody holds the delegation, and inboxes are empty. */
export async function openTestTeam(options) {
  const team = await openTestHost(options);
  for (const name of ['ann', 'ben', 'cat']) team[name] = await team.addPeer(name);
  await team.ann.updateRef(null, 1);
  team.ann.inbox = [];
  team.ben.inbox = [];
  team.cat.inbox = [];
  return team;
}
