import escapeRegExp from 'escape-string-regexp';

const BASE = ['core', 'protocol'];
const FRONT = [...BASE, 'control', 'view'];

/** What each directory of src may import besides itself: other directories, or single files of them. */
const ALLOWED_IMPORTS = {
  core: [],
  protocol: ['core'],
  git: ['core'],
  paths: ['core'],
  fs: ['core'],
  merge: ['core'],
  store: BASE,
  link: BASE,
  control: BASE,
  view: [...BASE, 'control'],
  agents: [...BASE, 'git', 'control', 'fs/event-fd.ts', 'view/format.ts'],
  guard: [...BASE, 'fs', 'paths', 'agents'],
  sync: [...BASE, 'git', 'paths', 'merge', 'store', 'guard', 'agents/identity.ts'],
  migration: [...BASE, 'store', 'sync/model'],
  server: [...BASE, 'store', 'link', 'migration'],
  daemon: [
    ...BASE,
    'git',
    'paths',
    'fs',
    'merge',
    'store',
    'link',
    'agents',
    'server',
    'guard',
    'sync',
    'migration',
  ],
  tui: FRONT,
  web: FRONT,
  demo: [...FRONT, 'git', 'tui', 'fs/mount-table.ts'],
  cli: [...FRONT, 'git', 'agents', 'link', 'server', 'tui', 'web', 'demo', 'fs/mount-table.ts'],
};

/** The layers of src/sync, lowest first. An entry may import the layers below it, and not the rest of its own. */
const SYNC_LAYERS = [
  ['ports.ts'],
  ['model', 'runtime'],
  ['state', 'host-connection', 'repo-state'],
  ['context'],
  ['privacy'],
  ['ledger'],
  ['locks'],
  ['conflicts'],
  ['local', 'remote'],
  ['branch'],
  ['commit', 'upstream'],
  ['status'],
  ['engine'],
  ['commands'],
];

/** The modules without I/O that src/sync/model may import at run time. */
const PURE_MODULES = [
  'sync/model',
  'merge',
  'protocol',
  'core/limits.ts',
  'core/path.ts',
  'core/snapshot.ts',
  'core/terminal-text.ts',
  'core/version.ts',
  'guard/events.ts',
  'paths/names.ts',
];

/** Returns a pattern for the files at or below any of `paths`, which are relative to src. */
const matchPaths = (...paths) => `^src/(${paths.map(escapeRegExp).join('|')})(/|$)`;
const toSyncPath = (name) => `sync/${name}`;
const forbid = (name, from, to) => ({ name, severity: 'error', from, to });

export default {
  forbidden: [
    forbid('no-cycle', {}, { circular: true }),
    ...Object.entries(ALLOWED_IMPORTS).map(([directory, allowed]) =>
      forbid(
        `layer-${directory}`,
        { path: matchPaths(directory) },
        { path: '^src/', pathNot: matchPaths(directory, ...allowed) },
      ),
    ),
    ...SYNC_LAYERS.flatMap((layer, index) =>
      layer.map((name) =>
        forbid(
          `sync-layer-${name}`,
          { path: matchPaths(toSyncPath(name)) },
          {
            path: '^src/sync/',
            pathNot: matchPaths(...[name, ...SYNC_LAYERS.slice(0, index).flat()].map(toSyncPath)),
          },
        ),
      ),
    ),
    forbid(
      'unlisted-directory',
      { path: '^src/', pathNot: matchPaths(...Object.keys(ALLOWED_IMPORTS)) },
      { path: '^src/' },
    ),
    forbid(
      'unlisted-sync-directory',
      { path: '^src/sync/', pathNot: matchPaths(...SYNC_LAYERS.flat().map(toSyncPath)) },
      { path: '^src/' },
    ),
    forbid(
      'model-has-no-io',
      { path: matchPaths('sync/model') },
      { pathNot: matchPaths(...PURE_MODULES), dependencyTypesNot: ['type-only'] },
    ),
    // Otherwise the host, which imports src/migration, would load the sync engine's code.
    forbid(
      'migration-imports-sync-types-only',
      { path: matchPaths('migration') },
      { path: '^src/sync/', dependencyTypesNot: ['type-only'] },
    ),
    forbid(
      'only-egress-connects',
      { pathNot: matchPaths('sync/privacy/egress.ts') },
      { path: matchPaths('sync/host-connection/connection.ts') },
    ),
  ],
  options: {
    // Includes type-only imports.
    tsPreCompilationDeps: true,
    doNotFollow: { path: 'node_modules' },
    skipAnalysisNotInRules: true,
  },
};
