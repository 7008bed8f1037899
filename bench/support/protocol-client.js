// A client without a mount. It uses Hive's transport and implements only the messages needed to lock and save.
import { dirname, join } from 'node:path';
import { build } from 'esbuild';
import { getHiveProgram } from './hive.js';
import { PROJECT_ROOT } from './scratch.js';

const ROOT_COMMIT = '1'.repeat(40);
const outfile = join(dirname(getHiveProgram()), 'bench-link.js');
const contents = ['link/connect', 'core/version', 'protocol/channel']
  .map((name) => `export * from './${name}.ts';`)
  .join('');
const sharedCodecPlugin = {
  name: 'shared-codec',
  setup: ({ onResolve }) =>
    onResolve({ filter: /^\.\/codec\.ts$/ }, () => ({ path: join(import.meta.dirname, 'shared-codec.js') })),
};
await build({
  stdin: { contents, resolveDir: join(PROJECT_ROOT, 'src') },
  outfile,
  bundle: true,
  platform: 'node',
  format: 'esm',
  packages: 'external',
  plugins: [sharedCodecPlugin],
});
const { connectByInvite, computeVersion, PING_INTERVAL_MS } = await import(outfile);

export async function joinHost(scratch, invite, machine) {
  const channel = connectByInvite(invite);
  const pendingRequests = new Map();
  let [lastId, baseSequence, receivedSaveCount] = [0, 0, 0];
  let failure;
  const sendRequest = (message, id = ++lastId) =>
    new Promise((resolve, reject) => {
      if (failure) return reject(failure);
      pendingRequests.set(id, { resolve, reject });
      channel.send({ ...message, id });
    });
  const rejectPendingRequests = (reason = 'the connection closed') => {
    failure ??= new Error(`${machine}: ${reason}`);
    for (const { reject } of pendingRequests.values()) reject(failure);
  };
  channel.listen({
    activity() {},
    closed: rejectPendingRequests,
    message(message) {
      baseSequence = message.seq ?? baseSequence;
      if (message.type === 'refused') rejectPendingRequests(message.reason);
      if (message.type === 'recall') channel.send({ type: 'delegation-returned' });
      if (message.type === 'saved') receivedSaveCount += message.entries.length;
      const id = message.type === 'snapshot' ? 0 : message.id;
      if (id === undefined) return;
      pendingRequests.get(id)?.resolve(message);
      pendingRequests.delete(id);
    },
  });
  const pingTimer = setInterval(() => channel.send({ type: 'ping' }), PING_INTERVAL_MS);
  scratch.defer(() => {
    clearInterval(pingTimer);
    channel.close();
  });

  const headState = { branch: 'main', head: null, upstream: null, ahead: 0, behind: 0, state: 'synced' };
  const report = {
    name: machine,
    user: 'Bench',
    root: '/',
    ...headState,
    actors: [],
    dirtyCount: 0,
    dirty: [],
  };
  const joinRequest = {
    machine,
    branch: 'main',
    isNewToBranch: true,
    roots: [ROOT_COMMIT],
    report,
    locks: [],
    claims: [],
    ledger: null,
  };
  const { overlay } = await sendRequest({ type: 'join', ...joinRequest }, 0);
  return {
    overlay,
    /** Messages are ordered, so the reply to an empty save follows all earlier broadcasts. */
    async countReceivedSaves() {
      await sendRequest({ type: 'save', baseSequence, saves: [] });
      return receivedSaveCount;
    },
    async lock(actor, path) {
      const response = await sendRequest({ type: 'lock', actor, paths: [path], burst: false });
      if (response.type !== 'granted') throw new Error(`The host denied the lock on ${path}.`);
    },
    unlock: (path) => channel.send({ type: 'unlock', paths: [path] }),
    async save(actor, path, bytes, base) {
      const version = computeVersion({ mode: '100644', bytes });
      const saves = [{ path, actor, version, base, lock: false, bytes }];
      const { rejected } = await sendRequest({ type: 'save', baseSequence, saves });
      if (rejected.length > 0) throw new Error(`The host rejected ${path}: ${rejected[0].reason}.`);
      return version;
    },
  };
}
