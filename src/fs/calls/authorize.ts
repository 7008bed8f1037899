import { joinPath, type Path } from '../../core/path.ts';
import type { Filesystem } from '../filesystem.ts';
import { type Caller, type Change, type DenialCode, type Permit, WAIT } from '../gate.ts';
import { ERRNO, getErrnoError } from '../kernel/errno.ts';
import type { Request } from '../kernel/request.ts';
import { DEFERRED, type HandlerResult } from '../kernel/session.ts';
import { type Directory, isGeneratedDirectory } from '../node.ts';

export function getCaller(request: Request): Caller {
  return { tid: request.tid, arrivedAt: (request.firstArrivedAt ??= Date.now()) };
}

/** Throws the errno if `decision` is a denial, maps WAIT to DEFERRED, and returns any other value unchanged. */
export function throwIfDenied<T extends object | undefined>(
  decision: DenialCode | typeof WAIT | T,
): T | typeof DEFERRED {
  if (typeof decision === 'string') throw getErrnoError(ERRNO[decision as DenialCode]);
  return decision === WAIT ? DEFERRED : decision;
}

/** The gate may apply remote writes during this call, so disk state read before it is stale afterwards. */
export function requestPermit(filesystem: Filesystem, change: Change): Permit | typeof DEFERRED {
  return throwIfDenied(filesystem.gate.authorizeChange(getCaller(filesystem.request), change));
}

/** If the gate authorizes `change`, runs `operation`, which must make the change and send the reply. */
export function withPermit(
  filesystem: Filesystem,
  change: Change,
  operation: (permit: Permit) => void,
): HandlerResult {
  const permit = requestPermit(filesystem, change);
  if (permit === DEFERRED) return DEFERRED;
  let changed = false;
  try {
    operation(permit);
    changed = true;
  } finally {
    permit.finish(changed);
  }
}

/** Returns the path of an entry to create, rename or remove. Throws for `.hive` and for mapped paths. */
export function getMutablePath(parent: Directory, name: Path): Path {
  if (isGeneratedDirectory(parent, name)) throw getErrnoError(ERRNO.EPERM);
  if (parent.pathMappings?.has(name)) throw getErrnoError(ERRNO.EBUSY);
  return joinPath(parent.path, name);
}
