import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import { withMapping } from './c.js';

const MAX_BYTES = 300_000;

/** Random reads, writes, truncations and mappings of one file, through several handles, against a model. */
export function exerciseFile(path, seed, stepCount) {
  let state = seed;
  const randomInt = (limit) => Math.floor(((state = (state * 48271) % 2147483647) / 2147483647) * limit);
  const randomBytes = (length) => Buffer.alloc(length, `${randomInt(1e9)}.`);
  const openAll = () => ({
    both: fs.openSync(path, 'r+'),
    reader: fs.openSync(path, 'r'),
    writer: fs.openSync(path, fs.constants.O_WRONLY),
    appender: fs.openSync(path, 'a+'),
  });
  const closeAll = () => Object.values(fds).forEach((fd) => fs.closeSync(fd));
  const resize = (size) => (model = Buffer.concat([model], size));

  fs.writeFileSync(path, '');
  let model = Buffer.alloc(0);
  let fds = openAll();
  const operations = {
    write() {
      const [offset, bytes] = [randomInt(MAX_BYTES), randomBytes(1 + randomInt(20_000))];
      fs.writeSync(randomInt(2) ? fds.both : fds.writer, bytes, 0, bytes.length, offset);
      bytes.copy(resize(Math.max(model.length, offset + bytes.length)), offset);
    },
    append() {
      const bytes = randomBytes(1 + randomInt(5000));
      fs.writeSync(fds.appender, bytes);
      model = Buffer.concat([model, bytes]);
    },
    read() {
      const [offset, bytes] = [randomInt(model.length + 100), Buffer.alloc(randomInt(70_000))];
      const length = fs.readSync(randomInt(2) ? fds.both : fds.reader, bytes, 0, bytes.length, offset);
      assert.ok(bytes.subarray(0, length).equals(model.subarray(offset, offset + bytes.length)));
    },
    truncate() {
      const { length } = resize(randomInt(MAX_BYTES));
      if (randomInt(2)) fs.ftruncateSync(fds.writer, length);
      else fs.truncateSync(path, length);
    },
    map() {
      if (model.length === 0) return;
      const [offset, bytes] = [randomInt(model.length), randomBytes(1 + randomInt(20_000))];
      withMapping(randomInt(2) ? fds.both : fds.appender, model.length, (mapped) => {
        assert.ok(mapped.equals(model));
        bytes.copy(mapped, offset);
      });
      bytes.copy(model, offset);
    },
    reopen() {
      closeAll();
      assert.ok(fs.readFileSync(path).equals(model));
      fds = openAll();
    },
  };
  const names = Object.keys(operations);
  for (let step = 0; step < stepCount; step++) {
    const name = names[randomInt(names.length)];
    try {
      operations[name]();
      assert.equal(fs.fstatSync(fds.reader).size, model.length);
    } catch (cause) {
      throw new Error(`Seed ${seed}, step ${step} (${name}): ${cause.message}`, { cause });
    }
  }
  closeAll();
}
