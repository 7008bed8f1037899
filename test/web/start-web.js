import { waitUntil } from '../support/environment.js';

export async function startWeb(mount) {
  const server = mount.start('hive', ['web']);
  await waitUntil(() => server.stdout.endsWith('\n'));
  return { server, link: server.stdout.trim() };
}
