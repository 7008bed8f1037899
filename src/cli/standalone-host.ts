import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { UserError } from '../core/errors.ts';
import { readHostKey } from '../server/host-key.ts';
import { openHost } from '../server/open-host.ts';
import { printInvite } from './hosting.ts';
import { createDirectory } from './create-directory.ts';
import { printNotice } from './output.ts';

/** The entries that a host creates in its data directory. */
const HOST_ENTRY_NAMES = ['db', 'key', 'address'];

/** Runs a host until `stopped` resolves. If the first start fails, removes the files that it created. */
export async function runStandaloneHost(
  dataDirectory: string,
  address: string | undefined,
  stopped: Promise<unknown>,
): Promise<void> {
  const removeDirectory = createDirectory(dataDirectory, 0o700);
  const isNew = await isUnused(dataDirectory);
  const host = await openHost(dataDirectory);
  if (host.quarantinePath)
    printNotice(`The store was damaged, and has been moved to ${host.quarantinePath}.`);
  try {
    printInvite(await host.listen(address));
  } catch (error) {
    await host.close();
    if (isNew)
      for (const name of HOST_ENTRY_NAMES)
        rmSync(join(dataDirectory, name), { recursive: true, force: true });
    removeDirectory();
    throw error;
  }
  await stopped;
  await host.close();
}

/** Returns true if none of HOST_ENTRY_NAMES exists. Throws if one belongs to another program, as `db` often does. */
async function isUnused(dataDirectory: string): Promise<boolean> {
  const existingName = HOST_ENTRY_NAMES.find((name) => existsSync(join(dataDirectory, name)));
  if (existingName === undefined) return true;
  if (existsSync(join(dataDirectory, 'db/FORMAT')) || (await readHostKey(join(dataDirectory, 'key'))))
    return false;
  throw new UserError(
    `${join(dataDirectory, existingName)} is not Hive's. Name a new or empty directory after --data.`,
  );
}
