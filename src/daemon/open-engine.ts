import { randomBytes } from 'node:crypto';
import { hostname } from 'node:os';
import { systemClock } from '../core/clock.ts';
import { MAX_NAME_CHARS } from '../core/limits.ts';
import type { OpenRepo, Settings } from '../git/open-repo.ts';
import { findSecret, redactSecrets } from '../paths/secrets.ts';
import type { Launch } from '../protocol/launch.ts';
import { SyncEngine } from '../sync/engine/sync-engine.ts';
import type { SyncPorts, SyncSettings } from '../sync/ports.ts';
import type { GuardClient } from './guard-client.ts';
import { logError } from './log.ts';
import { createWorktreeReader } from './worktree-reader.ts';

/** Command-line flags in `launch` override the Git settings in `config`. */
export function resolveSyncSettings(launch: Launch, config: Settings, repository: OpenRepo): SyncSettings {
  return {
    name: (config.userDisplayName ?? hostname()).slice(0, MAX_NAME_CHARS) || 'machine',
    user: (config.userDisplayName ?? repository.userName).slice(0, MAX_NAME_CHARS),
    root: repository.root,
    quietMs: launch.quietMs ?? config.autoCommitQuietMs,
    autoCommit: launch.autoCommit ?? config.autoCommitProtectedChanges,
    autoPush: launch.autoPush ?? config.autoPushGit,
    autoFastForward: config.autoFastForwardGit,
  };
}

/** Opens the sync engine with the system clock, the real filesystem and Git. */
export function openEngine(
  repository: OpenRepo,
  guardClient: GuardClient,
  ports: Pick<SyncPorts, 'guard' | 'store' | 'settings'>,
): Promise<SyncEngine> {
  return SyncEngine.open({
    ...ports,
    files: createWorktreeReader(repository, guardClient),
    repo: repository.repo,
    clock: systemClock,
    createId: () => randomBytes(5).toString('hex'),
    scanner: { findSecret, redactSecrets },
    onError: logError,
  });
}
