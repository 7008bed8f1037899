import { CLIENTS } from '../agents/setup/clients.ts';
import { getErrorMessage } from '../core/errors.ts';
import { Config } from '../git/config.ts';
import { GitRunner } from '../git/run-git.ts';
import { parseSettings } from '../git/settings.ts';
import { parseAddress } from '../link/address.ts';

const LEASE_KEY = /^lease\..+\.command$/;

/** Lists unknown or invalid `hive.*` settings. None prevents mounting, because a newer Hive may support them. */
export async function findSettingProblems(repo: string): Promise<string[]> {
  try {
    return validateConfig(await Config.read(new GitRunner(repo)));
  } catch (error) {
    return [getErrorMessage(error)];
  }
}

function validateConfig(config: Config): string[] {
  const settings = parseSettings(config);
  const knownKeys = Object.keys(settings);
  const problems = Object.keys(config.getByPrefix('hive.'))
    .filter((key) => !LEASE_KEY.test(key) && !knownKeys.some((name) => name.toLowerCase() === key))
    .map((key) => `The Git setting hive.${key} has no effect. Hive's are ${knownKeys.join(', ')}.`);

  const { defaultAgentProvider: agent, serverUrl } = settings;
  if (agent !== null && !Object.hasOwn(CLIENTS, agent.toLowerCase())) {
    problems.push(
      `The Git setting hive.defaultAgentProvider is "${agent}". Choose from ${Object.keys(CLIENTS).join(', ')}.`,
    );
  }
  try {
    if (serverUrl !== null) parseAddress(serverUrl);
  } catch (error) {
    problems.push(`In the Git setting hive.serverUrl, ${getErrorMessage(error)}`);
  }
  return problems;
}
