import { openRepo } from '../git/open-repo.ts';
import type { Launch } from '../protocol/launch.ts';
import { StateDirectory } from './state-directory.ts';
import { readRepoSnapshot } from './repo-snapshot.ts';
import type { Daemon } from './workspace.ts';

/** Validates the repo, then reads its snapshot while the remaining modules load: both are slow for a large repo. */
export async function startDaemon(launch: Launch, onProgress: (text: string) => void): Promise<Daemon> {
  const repository = await openRepo(launch.repo);
  const config = await repository.readSettings();
  const stateDirectory = new StateDirectory(repository);
  stateDirectory.assertNotMounted();
  // A graceful shutdown deletes this file.
  const hasCrashed = stateDirectory.readFile('daemon') !== undefined;
  if (hasCrashed) await repository.removeStaleLocks();
  onProgress('Reading the repo');
  const snapshot = readRepoSnapshot(repository);
  // `assembleDaemon` rethrows the rejection when it awaits `snapshot`.
  snapshot.catch(() => {});
  const { assembleDaemon } = await import('./assemble-daemon.ts');
  return assembleDaemon(launch, repository, stateDirectory, config, snapshot).catch((error: unknown) => {
    if (!hasCrashed) stateDirectory.releaseOwnership();
    throw error;
  });
}
