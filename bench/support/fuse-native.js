// A fuse-native passthrough with no locks and one-hour caches: node fuse-native.js INSTALL_DIRECTORY ROOT DIR
import * as fs from 'node:fs';
import { createRequire } from 'node:module';

const [installDirectory, root, dir] = process.argv.slice(2);
const Fuse = createRequire(`${installDirectory}/`)('fuse-native');
const HOUR_S = 3600;

/** Most handlers reply with a code and a value; `read` and `write` reply with a byte count. */
const wrapHandler =
  (handler, sendReply = (callback, value) => callback(0, value)) =>
  (path, ...rest) => {
    const callback = rest.pop();
    let value;
    try {
      value = handler(root + path, ...rest);
    } catch (error) {
      return callback(error.errno ?? Fuse.EIO);
    }
    sendReply(callback, value);
  };
const wrapByteCountHandler = (handler) => wrapHandler(handler, (callback, count) => callback(count));

const handlers = {
  getattr: wrapHandler((path) => fs.lstatSync(path)),
  readdir: wrapHandler((path) => fs.readdirSync(path)),
  readlink: wrapHandler((path) => fs.readlinkSync(path)),
  open: wrapHandler((path, flags) => fs.openSync(path, flags)),
  create: wrapHandler((path, mode) => fs.openSync(path, 'w+', mode)),
  release: wrapHandler((path, fd) => fs.closeSync(fd)),
  read: wrapByteCountHandler((path, fd, bytes, length, offset) => fs.readSync(fd, bytes, 0, length, offset)),
  write: wrapByteCountHandler((path, fd, bytes, length, offset) =>
    fs.writeSync(fd, bytes, 0, length, offset),
  ),
  truncate: wrapHandler((path, size) => fs.truncateSync(path, size)),
  utimens: wrapHandler((path, atime, mtime) => fs.utimesSync(path, new Date(atime), new Date(mtime))),
  chmod: wrapHandler((path, mode) => fs.chmodSync(path, mode)),
  chown: wrapHandler((path, uid, gid) => fs.lchownSync(path, uid, gid)),
  mkdir: wrapHandler((path, mode) => fs.mkdirSync(path, mode)),
  rmdir: wrapHandler((path) => fs.rmdirSync(path)),
  unlink: wrapHandler((path) => fs.unlinkSync(path)),
  rename: wrapHandler((path, to) => fs.renameSync(path, root + to)),
};

const options = { kernelCache: true, entryTimeout: HOUR_S, attrTimeout: HOUR_S, timeout: false };
new Fuse(dir, handlers, options).mount((error) => {
  if (error) throw error;
});
