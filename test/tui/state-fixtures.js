// State fixtures, for conditions that a real daemon cannot produce deterministically.
const HEAD = '3f9c2ab'.padEnd(40, '0');

export function createMachine(name, overrides) {
  const headState = { branch: 'main', head: HEAD, upstream: 'origin/main', ahead: 0, behind: 0 };
  return {
    name,
    local: false,
    user: 'Test User',
    root: '/code/shop',
    ...headState,
    state: 'synced',
    actors: [],
    dirtyCount: 0,
    dirty: [],
    ...overrides,
  };
}

export function createEvent(id, kind, actor, text, overrides) {
  return {
    id,
    at: Date.now(),
    kind,
    actor,
    text,
    paths: [],
    other: null,
    commit: null,
    undoable: false,
    ...overrides,
  };
}

export function createActor(name, intent = null) {
  return { name, kind: 'claude', local: !name.includes('@'), intent, lastActiveAt: Date.now() };
}

export function createLock(path, holder, waiters = []) {
  return { path, actor: holder, since: Date.now(), waiters };
}

export function createEmptyState(overrides) {
  const listFields = [
    'actors',
    'locks',
    'claims',
    'leases',
    'uncommitted',
    'conflicts',
    'withheld',
    'baseline',
    'activity',
    'standing',
    'problems',
  ];
  return {
    revision: 1,
    pid: 1,
    repo: '/code/shop',
    mount: '/hive/shop',
    you: 'terminal-1',
    branch: 'main',
    head: HEAD,
    sync: 'synced',
    syncDetail: null,
    autoCommit: true,
    autoPush: false,
    team: { role: 'alone' },
    ...Object.fromEntries(listFields.map((name) => [name, []])),
    machines: [createMachine('laptop', { local: true })],
    progress: null,
    ...overrides,
  };
}

/** Returns a state with items in every pane, and `userText` in the fields that contain user input. */
export function createPopulatedState(userText = 'cart') {
  const path = `src/${userText}.js`;
  const claim = {
    ...createLock(path, 'claude-1', ['codex-1']),
    intent: `Rework ${userText}`,
    expiresAt: Date.now() + 600_000,
  };
  return createEmptyState({
    team: { role: 'host', address: '127.0.0.1:8787' },
    actors: [
      createActor('claude-1', claim.intent),
      createActor('codex-1'),
      createActor('gemini-1@desktop'),
      createActor('terminal-1'),
    ],
    claims: [claim],
    locks: [createLock('docs/価格表.md', 'gemini-1@desktop'), createLock('README.md', 'terminal-1')],
    uncommitted: [{ path, actor: 'claude-1' }],
    leases: [
      {
        name: 'dev',
        actor: 'codex-1',
        intent: `npm run ${userText}`,
        since: Date.now() - 300_000,
        waiters: [],
      },
    ],
    conflicts: [
      {
        id: 'c1',
        path,
        actor: 'outside',
        at: Date.now(),
        reason: 'both changed line 3',
        copy: `.hive/conflicts/${path}`,
      },
    ],
    withheld: [{ path: `.env.${userText}`, reason: 'its name looks like a secret' }],
    machines: [
      createMachine('laptop', { local: true, ahead: 3, dirtyCount: 1 }),
      createMachine('desktop', { state: 'offline' }),
    ],
    standing: [createEvent('d1', 'decision', 'claude-1', `Keep ${userText} pure`)],
    activity: [
      createEvent('e1', 'commit', 'claude-1', 'committed 3f9c2ab: Add shipping', { undoable: true }),
      createEvent('e2', 'merge', 'codex-1', `saved ${path}, merged with the change by claude-1`, {
        paths: [path],
        undoable: true,
      }),
      createEvent('e3', 'refusal', 'codex-1', `was refused ${path}: claude-1 holds it`, {
        paths: [path],
        other: 'claude-1',
      }),
      createEvent('e4', 'note', 'terminal-1', `noted ${userText}`),
    ],
  });
}

export function createPatch(userText = 'cart') {
  return `--- a/src/cart.js\n+++ b/src/cart.js\n@@ -1,2 +1,2 @@\n const a = 1;\n-const old = 2;\n+const fresh = '${userText}';\n`;
}
