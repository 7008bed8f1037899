import { constants } from 'node:fs';
import type { Path } from '../../core/path.ts';
import type { Filesystem } from '../filesystem.ts';
import type { EntryType } from '../gate.ts';
import { checkSyscall, ERRNO, getErrnoError } from '../kernel/errno.ts';
import { AT_REMOVEDIR, libc, mknodat, O_PATH, toCString, toSecondCString } from '../kernel/libc.ts';
import { Op, RENAME_EXCHANGE, RENAME_NOREPLACE } from '../kernel/protocol.ts';
import type { HandlerResult } from '../kernel/session.ts';
import { Directory, getEntryType } from '../node.ts';
import { getMutablePath, withPermit } from './authorize.ts';
import { isMaskedByUmask, restoreMaskedBits } from './umask.ts';

export function makeNode(filesystem: Filesystem): HandlerResult {
  const [mode, device] = [filesystem.request.readUint32(0), filesystem.request.readUint32(4)];
  const type = getEntryType(mode & ~0o7777);
  return createEntry(filesystem, filesystem.request.readString(16), type, mode, (fd, name) =>
    mknodat(fd, name, mode, device),
  );
}

export function makeDirectory(filesystem: Filesystem): HandlerResult {
  const mode = filesystem.request.readUint32(0);
  return createEntry(filesystem, filesystem.request.readString(8), 'directory', mode, (fd, name) =>
    libc.mkdirat(fd, name, mode),
  );
}

export function makeSymlink(filesystem: Filesystem): HandlerResult {
  const linkName = filesystem.request.readString(0);
  const target = filesystem.request.readString(linkName.length + 1);
  return createEntry(filesystem, linkName, 'symlink', 0, (fd, name) =>
    libc.symlinkat(toSecondCString(target), fd, name),
  );
}

type CreateSyscall = (directoryFd: number, name: Buffer) => number;

function createEntry(
  filesystem: Filesystem,
  name: Path,
  type: EntryType,
  mode: number,
  syscall: CreateSyscall,
): HandlerResult {
  const { backing } = filesystem;
  filesystem.externalChanges.processEvents();
  const parent = filesystem.tree.getDirectory(filesystem.request.nodeId);
  return withPermit(filesystem, { kind: 'create', path: getMutablePath(parent, name), type }, () => {
    checkSyscall(syscall(backing.getDirectoryFd(parent), toCString(name)));
    if (isMaskedByUmask(mode)) {
      const fd = checkSyscall(backing.openAt(parent, name, O_PATH, 0));
      if (backing.stat.loadFd(fd) === 0) restoreMaskedBits(fd, backing.stat, mode);
      libc.close(fd);
    }
    replyWithNewEntry(filesystem, parent, name);
  });
}

export function link(filesystem: Filesystem): HandlerResult {
  const { request, backing } = filesystem;
  filesystem.externalChanges.processEvents();
  const node = filesystem.tree.getNode(request.readUint64(0));
  const parent = filesystem.tree.getDirectory(request.nodeId);
  const name = request.readString(8);
  if (node.detached) throw getErrnoError(ERRNO.ESTALE);
  const path = getMutablePath(parent, name);
  return withPermit(filesystem, { kind: 'link', from: node.path, path, aliases: node.aliasPaths }, () => {
    if (node.detached) throw getErrnoError(ERRNO.ESTALE);
    const [fromFd, toFd] = [backing.getDirectoryFd(node.parent), backing.getDirectoryFd(parent)];
    checkSyscall(
      libc.linkat(
        fromFd,
        toCString(backing.resolveName(node.parent, node.name)),
        toFd,
        toSecondCString(name),
        0,
      ),
    );
    replyWithNewEntry(filesystem, parent, name);
  });
}

function replyWithNewEntry(filesystem: Filesystem, parent: Directory, name: Path): void {
  filesystem.externalChanges.suppressEntryEvents(parent, name);
  if (!filesystem.backing.statEntry(parent, name)) throw getErrnoError(ERRNO.ENOENT);
  filesystem.reply.sendEntry(filesystem.registerLookup(parent, name));
}

export function remove(filesystem: Filesystem): HandlerResult {
  const { request } = filesystem;
  filesystem.externalChanges.processEvents();
  const parent = filesystem.tree.getDirectory(request.nodeId);
  const name = request.readString(0);
  const path = getMutablePath(parent, name);
  const isDirectory = request.opcode === Op.RMDIR;
  return withPermit(
    filesystem,
    { kind: 'remove', path, type: isDirectory ? 'directory' : getChildType(filesystem, parent, name) },
    () => {
      checkSyscall(
        libc.unlinkat(
          filesystem.backing.getDirectoryFd(parent),
          toCString(name),
          isDirectory ? AT_REMOVEDIR : 0,
        ),
      );
      filesystem.externalChanges.suppressEntryEvents(parent, name);
      filesystem.reply.send();
      filesystem.tree.remove(parent, name, 'unlinked');
    },
  );
}

export function rename(filesystem: Filesystem): HandlerResult {
  const { request, backing, tree, externalChanges } = filesystem;
  externalChanges.processEvents();
  const [flags, namesOffset] = request.opcode === Op.RENAME2 ? [request.readUint32(8), 16] : [0, 8];
  const [source, target] = [tree.getDirectory(request.nodeId), tree.getDirectory(request.readUint64(0))];
  const oldName = request.readString(namesOffset);
  const newName = request.readString(namesOffset + oldName.length + 1);
  const [from, path] = [getMutablePath(source, oldName), getMutablePath(target, newName)];
  const exchange = (flags & RENAME_EXCHANGE) !== 0;
  const type = getChildType(filesystem, source, oldName);
  return withPermit(filesystem, { kind: 'rename', from, path, type, exchange }, ({ writeTarget }) => {
    const [sourceFd, targetFd] = [backing.getDirectoryFd(source), backing.getDirectoryFd(target)];
    if (writeTarget && !(flags & RENAME_NOREPLACE)) {
      for (const fd of [sourceFd, targetFd])
        checkSyscall(libc.faccessat(fd, toCString('.'), constants.W_OK, 0));
      writeTarget();
      checkSyscall(libc.unlinkat(sourceFd, toCString(oldName), 0));
    } else {
      checkSyscall(libc.renameat(sourceFd, toCString(oldName), targetFd, toSecondCString(newName), flags));
    }
    externalChanges.suppressEvents([
      { parent: source, name: oldName },
      { parent: target, name: newName },
    ]);
    filesystem.reply.send();
    tree.move(source, oldName, target, newName, exchange);
    filesystem.negativeDentries.delete(target, newName);
    // A directory may have moved from an ignored path to a watched one.
    for (const moved of [source.children.get(oldName), target.children.get(newName)]) {
      if (moved instanceof Directory) externalChanges.walker.enqueue(moved);
    }
  });
}

function getChildType(filesystem: Filesystem, parent: Directory, name: Path): EntryType {
  const existing = parent.children.get(name);
  if (!existing && !filesystem.backing.statEntry(parent, name)) throw getErrnoError(ERRNO.ENOENT);
  return getEntryType((existing ?? filesystem.backing.stat).format);
}
