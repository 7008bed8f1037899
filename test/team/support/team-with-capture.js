import { generateKeyPairSync } from 'node:crypto';
import { getGitOutput } from '../../support/git-history.js';
import { createTestEnvironment, writeFiles } from '../../support/environment.js';
import { startCaptureProxy } from './capture-proxy.js';
import { createTeam, rejoinAtAddress } from './team.js';

export const PRIVATE_KEY = generateKeyPairSync('ed25519').privateKey.export({ format: 'pem', type: 'pkcs8' });

/** Creates a team whose `getCapturedData` returns ben's traffic. `~/key` contains PRIVATE_KEY. */
export async function createTeamWithCapture(options) {
  const testEnvironment = createTestEnvironment();
  await writeFiles(testEnvironment.home, { key: PRIVATE_KEY });
  const team = await createTeam(testEnvironment, options);
  const proxy = await startCaptureProxy(team.invite);
  await rejoinAtAddress(team.ben, team.invite, proxy.address);
  // Packs are compressed in transit, so their content is read from ann's object database.
  const dumpGitObjects = () => getGitOutput(team.ann, 'cat-file', '--batch-all-objects', '--batch');
  return {
    ...team,
    testEnvironment,
    getCapturedData: async () => proxy.getPlaintext() + (await dumpGitObjects()),
  };
}
