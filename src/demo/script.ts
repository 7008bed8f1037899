import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { BANNER_PATH, CART_PATH, PRICES_PATH } from './sample-repo.ts';
import type { Participants } from './environment.ts';

const STEP_DELAY_MS = 1200;

export async function runSetupSteps({ ada, cleo }: Participants): Promise<void> {
  void cleo.runHive('lease', 'dev-server', '--', 'sh', 'serve.sh');
  await ada.runHive('note', '--kind', 'decision', 'Prices are in whole euros');
}

export async function runRound(participants: Participants, round: number): Promise<void> {
  await Promise.all([editCartConcurrently(participants, round), updatePrices(participants, round)]);
  if (round === 0) await triggerSecretAndConflict(participants);
  await participants.ada.sleep(STEP_DELAY_MS);
}

/** Ben's save is rejected during Ada's claim. He waits for the claim, then saves `staleText`, which Hive merges. */
async function editCartConcurrently({ ada, ben }: Participants, round: number): Promise<void> {
  const percent = 5 + (round % 5) * 5;
  const freeFrom = 90 - (round % 6) * 10;
  const staleText = (await ben.readFile(CART_PATH))?.replace(/FREE_FROM = \d+/, `FREE_FROM = ${freeFrom}`);
  const saveStaleText = async (): Promise<void> =>
    staleText === undefined ? undefined : ben.saveFile(CART_PATH, staleText);

  await ada.runHive('claim', CART_PATH, '--intent', `Give a ${percent}% discount`);
  await ada.editFile(CART_PATH, (text) => text.replace(/PERCENT = \d+/, `PERCENT = ${percent}`));
  await ben.sleep(STEP_DELAY_MS);
  await saveStaleText();
  const pendingClaim = ben.runHive(
    'claim',
    CART_PATH,
    '--wait',
    '--intent',
    `Ship free from ${freeFrom} euros`,
  );
  await ada.sleep(STEP_DELAY_MS * 3);
  await ada.runHive('release');
  await pendingClaim;
  await saveStaleText();
  await ben.sleep(STEP_DELAY_MS * 2);
  await ben.runHive('release');
}

async function updatePrices({ cleo }: Participants, round: number): Promise<void> {
  const euros = 9 + (round % 4);
  await cleo.sleep(STEP_DELAY_MS);
  await cleo.runHive('claim', 'docs', '--intent', `Price a jar at ${euros} euros`);
  await cleo.editFile(PRICES_PATH, (text) => text.replace(/\d+ euros/, `${euros} euros`));
  await cleo.sleep(STEP_DELAY_MS * 4);
  await cleo.runHive('release', 'docs');
}

/** Writes a secret, which is withheld, and edits a claimed file directly in `repo`, which causes a conflict. */
async function triggerSecretAndConflict({ ada, ben, repo }: Participants): Promise<void> {
  await ben.writeFile('.env', 'PAYMENT_KEY=made-up-for-the-demo\n');
  await ada.runHive('claim', BANNER_PATH, '--intent', 'Announce the sale');
  await ada.editFile(BANNER_PATH, (text) => text.replace('Fresh honey', 'Honey on sale'));
  await ada.sleep(STEP_DELAY_MS / 2);
  await writeFile(join(repo, BANNER_PATH), "export const banner = 'Closed for winter';\n");
  await ada.sleep(STEP_DELAY_MS * 2);
  await ada.runHive('release');
}
