import { expect, test } from 'vitest';
import { getGitOutput } from '../support/git-history.js';
import { buildFiles, createMount } from './support.js';

const PRINT_TOKEN_SCRIPT =
  'echo "token = ghp_$(head -c 99 /dev/urandom | base64 -w0 | tr -dc A-Za-z0-9 | head -c 36)"';

test.each([
  [
    'a link to an open temp file',
    (write) => `exec 3>x.tmp; ln x.tmp b; ${write} >&3; exec 3>&-; rm x.tmp`,
    'b',
  ],
  ['a link to an open shared file', (write) => `exec 3>a; ln a b; ${write} >&3; exec 3>&-`, 'b'],
  ['a link outside the repo', (write) => `ln $REPO/a ~/a; exec 3>a; ${write} >>~/a; exec 3>&-`, 'a'],
])('data written through %s is scanned for secrets and committed', async (_, buildScript, path) => {
  const mount = await createMount(buildFiles(['a']));
  await mount.alice(`REPO=${mount.repo}; ${buildScript(PRINT_TOKEN_SCRIPT)}; hive sync`);
  expect(await getGitOutput(mount, 'log', '-p')).not.toContain('ghp_');
  await mount.alice(
    `REPO=${mount.repo}; rm -f ~/a b; echo new >a; hive sync; ${buildScript('echo clean')}; hive sync`,
  );
  expect(await getGitOutput(mount, 'show', `HEAD:${path}`)).toBe('clean');
});
