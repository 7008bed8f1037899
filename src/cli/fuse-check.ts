import { closeSync, openSync } from 'node:fs';
import { isOnPath } from '../control/on-path.ts';
import { getErrorCode } from '../core/errors.ts';

export function findFuseProblem(): string | undefined {
  return findFusePackageProblem() ?? findFuseDeviceProblem();
}

export function findFusePackageProblem(): string | undefined {
  if (isOnPath('fusermount3')) return undefined;
  return 'fusermount3 is missing. Install the fuse3 package, for example with "sudo apt-get install fuse3".';
}

export function findFuseDeviceProblem(): string | undefined {
  try {
    closeSync(openSync('/dev/fuse', 'r+'));
    return undefined;
  } catch (error) {
    return getErrorCode(error) === 'EACCES'
      ? 'You may not open /dev/fuse. Run "sudo chmod 666 /dev/fuse", the mode that most systems give it.'
      : `There is no usable FUSE device (/dev/fuse: ${getErrorCode(error)}). Run "sudo modprobe fuse", ` +
          'or start the container with "--device /dev/fuse --cap-add SYS_ADMIN".';
  }
}
