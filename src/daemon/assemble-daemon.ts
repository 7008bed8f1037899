import { getProgramPath } from '../core/programs.ts';
import { startMount } from '../fs/start.ts';
import { type OpenRepo, type Settings } from '../git/open-repo.ts';
import type { GuardSetup } from '../guard/rpc-types.ts';
import { migrateMachineStore } from '../migration/machine-store.ts';
import type { Launch } from '../protocol/launch.ts';
import { openHost } from '../server/open-host.ts';
import { openStore } from '../store/open-store.ts';
import { isFullySent } from '../sync/status/sync-status.ts';
import { createAgentHandlers } from './agent-handlers.ts';
import { ControlHandler } from './control-handler.ts';
import { GuardClient } from './guard-client.ts';
import { createHandlers } from './handlers.ts';
import { reloadAliases, startMaintenance } from './maintenance.ts';
import { resolveSyncSettings, openEngine } from './open-engine.ts';
import type { RepoSnapshot } from './repo-snapshot.ts';
import { Shutdown } from './shutdown.ts';
import { withStaging } from './staging.ts';
import type { StateDirectory } from './state-directory.ts';
import { Team } from './team.ts';
import { buildMachineState } from './views.ts';
import type { Daemon, Workspace } from './workspace.ts';

const INITIAL_SYNC_TIMEOUT_MS = 300;

/** Starts the mount, the embedded host and the machine, and connects them. */
export async function assembleDaemon(
  launch: Launch,
  repository: OpenRepo,
  stateDirectory: StateDirectory,
  config: Settings,
  snapshot: Promise<RepoSnapshot>,
): Promise<Daemon> {
  const { mountPoint } = launch;
  const { root } = repository;
  const store = await openStore(stateDirectory.resolvePath('machine'));
  stateDirectory.acquireOwnership(mountPoint);
  await migrateMachineStore(store);
  const host = await openHost(stateDirectory.resolvePath('host'));
  const settings = resolveSyncSettings(launch, config, repository);
  const stagingDirectory = stateDirectory.resolvePath('staging');
  const { quietMs } = settings;
  const data = snapshot.then(({ rules, aliases, tracked }): GuardSetup => {
    return { root, mountPoint, stagingDirectory, umask: process.umask(), quietMs, rules, tracked, aliases };
  });
  const mount = await startMount({
    root,
    mountPoint,
    pathMappings: stateDirectory.getPathMappings(),
    program: getProgramPath('guard'),
    data,
  });
  const { tracked, worktreeStatus } = await snapshot;
  const guardClient = new GuardClient(mount);
  const engine = await openEngine(repository, guardClient, {
    guard: withStaging(guardClient.guard, stagingDirectory),
    store,
    settings,
  });
  const sync = engine.services;
  for (const quarantinePath of [store.quarantinePath, host.quarantinePath]) {
    if (quarantinePath)
      sync.problems.set(
        quarantinePath,
        `A damaged store was moved to ${quarantinePath}, and rebuilt from the repo. Earlier changes cannot be undone.`,
      );
  }
  const team = new Team(sync, host, stateDirectory, repository, config.serverUrl);
  const workspace: Workspace = {
    sync,
    repository,
    team,
    mountPoint,
    callers: guardClient.callers,
    getState: (you) => {
      const state = buildMachineState(sync);
      const problems = [...state.problems, ...mount.getProblems()];
      return { pid: process.pid, repo: root, mount: mountPoint, you, team: team.view, ...state, problems };
    },
  };

  const shutdown = new Shutdown(engine, mount);
  const controlHandler = new ControlHandler(
    workspace,
    {
      ...createHandlers(workspace),
      ...createAgentHandlers(workspace),
      unmount: ({ force }) => shutdown.requestUnmount(force),
    },
    guardClient.generated,
  );
  guardClient.listen((events) => {
    engine.handleGuardEvents(events);
    if (events.some(({ type }) => type === 'config-changed'))
      reloadAliases(repository, guardClient).catch(sync.onError);
    for (const event of events) controlHandler.handleEvent(event);
  });
  controlHandler.publishFileList();
  sync.notifier.onChange(() => controlHandler.publishFileList());
  await engine.start(await team.resume(), worktreeStatus, tracked.files.length);
  // A large repo is rescanned once all its directories are watched. Startup does not wait for that rescan.
  const isReady = (): boolean =>
    sync.paths.get('').unread
      ? sync.host.connection.isOnline
      : sync.branchState.isCaughtUp && isFullySent(sync);
  await sync.notifier.waitUntil(isReady, { timeoutMs: INITIAL_SYNC_TIMEOUT_MS });
  startMaintenance(sync, repository, guardClient);

  const ended = shutdown.waitForExit().finally(async () => {
    await Promise.all([host.close(), store.close()]);
    stateDirectory.releaseOwnership();
  });
  return {
    state: workspace.getState(settings.user),
    ended,
    shutDown: async () => void (await shutdown.requestUnmount(true)),
  };
}
