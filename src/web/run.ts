import { dirname, join } from 'node:path';
import { getProgramPath } from '../core/programs.ts';
import { connectToDaemon } from '../view/connect.ts';
import { startWebServer } from './server.ts';

/** Serves the web view of `mount` until SIGINT, SIGTERM or SIGHUP. Returns its URL. */
export async function serveMount(mount: string, port: number): Promise<string> {
  const assetDirectory = join(dirname(getProgramPath('hive')), 'web');
  const { link, close } = await startWebServer({ ...(await connectToDaemon(mount)), assetDirectory, port });
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, close);
  return link;
}
