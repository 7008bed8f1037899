// Mounts with the test gate, and relays messages between it and the parent process.
import { getProgramPath } from '../../../src/core/programs.ts';
import { startMount } from '../../../src/fs/start.ts';

const options = JSON.parse(process.argv[2]);
const mount = await startMount({
  pathMappings: [],
  ...options,
  program: getProgramPath('gate'),
  data: options,
});
mount.onMessage((message) => process.connected && process.send(message));
process.on('message', (message) => mount.post(message));
process.on('disconnect', () => void mount.unmount());
process.on('SIGTERM', () => void mount.unmount());
process.send?.({ serving: true });
await mount.ended;
process.channel?.unref();
