import koffi from 'koffi';
import { UserError } from '../../core/errors.ts';
import { checkSyscall } from './errno.ts';
import { F_SETFL, libc, O_NONBLOCK } from './libc.ts';

const SONAMES = ['libfuse3.so.3', 'libfuse3.so.4'];

/** Loads libfuse. The returned function mounts, and returns a non-blocking, close-on-exec /dev/fuse fd. */
export function loadChannelOpener(): (mountPoint: string, options: string) => number {
  const open = loadLibfuse().func('int fuse_open_channel(const char *, const char *)');
  return (mountPoint, options) => {
    const deviceFd = open(mountPoint, options) as number;
    if (deviceFd < 0) {
      throw new UserError(
        `Could not mount on ${mountPoint}. It must be a directory that you can write to, and a container ` +
          'needs "--cap-add SYS_ADMIN".',
      );
    }
    checkSyscall(libc.fcntl(deviceFd, F_SETFL, O_NONBLOCK));
    return deviceFd;
  };
}

function loadLibfuse(): ReturnType<typeof koffi.load> {
  for (const soname of SONAMES) {
    try {
      return koffi.load(soname);
    } catch {
      continue;
    }
  }
  throw new UserError('libfuse3 is missing. Install the fuse3 package, as in "sudo apt install fuse3".');
}
