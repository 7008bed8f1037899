// The test daemon's worker: a gate that authorizes all but a few file suffixes, and reports each callback.
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { WAIT } from '../../../src/fs/gate.ts';
import { serveMount } from '../../../src/fs/serve.ts';

serveMount((mount, { root, staging, quiet }) => {
  const report = quiet ? () => {} : mount.post;
  let isDeferring = true;
  let isIgnoring = true;

  function applyWrite({ path, text }) {
    const target = join(root, path);
    if (text === null) {
      fs.rmSync(target);
      if (fs.readdirSync(dirname(target)).length === 0) fs.rmdirSync(dirname(target));
    } else {
      fs.mkdirSync(dirname(target), { recursive: true });
      fs.writeFileSync(staging, text);
      fs.renameSync(staging, target);
    }
    mount.notifyWriteApplied(path);
  }

  return {
    authorizeRead: (caller, path) => (path.endsWith('.unreadable') ? 'EPERM' : undefined),
    authorizeChange(caller, change) {
      if (change.path.endsWith('.held')) return 'EBUSY';
      if (change.path.endsWith('.throws')) throw new Error('thrown on purpose');
      if (change.path.endsWith('.waits') && isDeferring) {
        report({ waiting: change.path });
        return WAIT;
      }
      return { finish: (changed) => report({ change, changed }) };
    },
    onOverwrite() {},
    onExternalChange: (path) => report({ externalChange: path }),
    shouldWatch: (directory) => !isIgnoring || !directory.startsWith('ignored'),
    generated: {
      getEntryType: (path) => (['echo', 'silent'].includes(path) ? 'file' : undefined),
      list: () => ['echo', 'silent'],
      open(caller, path) {
        let bytes = Buffer.from('hello ');
        return {
          write: (chunk) => (bytes = Buffer.concat([bytes, chunk])),
          read(offset, size) {
            if (path === 'echo') return bytes.subarray(offset, offset + size);
            report({ waiting: path });
            return WAIT;
          },
          close() {},
        };
      },
    },
    receive(message) {
      mount.processExternalChanges();
      message.writes?.forEach(applyWrite);
      if (message.release) isDeferring = false;
      if (message.unignore) {
        isIgnoring = false;
        mount.refreshWatches();
      }
      if (message.dropIdleObjects) mount.dropIdleObjects();
      if (message.crash) throw new Error('crashed on purpose');
      mount.post({ done: message.id });
    },
    tick: () => Infinity,
  };
});
