import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { networkInterfaces } from 'node:os';
import { requirePrograms } from './filesystems.js';

const ENABLE_LOOPBACK_SCRIPT = 'PATH=$PATH:/usr/sbin:/sbin ip link set lo up && exec "$@"';

/**
 * Runs `command` in a new network namespace. A non-root user also needs user and mount namespaces, to create
 * it and to mount.
 */
export async function runIsolated(command) {
  requirePrograms({ unshare: 'the util-linux package' });
  const namespaces = process.getuid() === 0 ? ['--net'] : ['--net', '--map-root-user', '--mount'];
  const child = spawn('unshare', [...namespaces, 'sh', '-c', ENABLE_LOOPBACK_SCRIPT, 'sh', ...command], {
    stdio: 'inherit',
  });
  const killChild = () => child.kill();
  process.once('exit', killChild);
  const [exitCode] = await once(child, 'exit');
  process.off('exit', killChild);
  if (exitCode !== 0) process.exitCode = 1;
}

export function requireIsolation() {
  if (Object.keys(networkInterfaces()).join() !== 'lo')
    throw new Error('This peer runs only on a loopback-only network. Export `installPeers` from its suite.');
}
