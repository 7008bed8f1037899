// POSIX conformance cases. Each runs in an empty working directory.
import assert from 'node:assert/strict';
import { execSync } from 'node:child_process';
import * as fs from 'node:fs';
import { fallocate, flock, lseek, renameat2, withMapping } from './c.js';
import { exerciseFile } from './exerciser.js';

const { deepEqual, equal, ok } = assert;
const read = (path) => fs.readFileSync(path, 'utf8');
const write = fs.writeFileSync;
const assertErrorCode = (code, call) => assert.throws(call, { code });
const sh = (script) => execSync(script, { encoding: 'utf8', shell: 'bash' });
const [AT_FDCWD, RENAME_NOREPLACE, RENAME_EXCHANGE] = [-100, 1, 2];

export const cases = {
  'create, append, overwrite and remove'() {
    write('a', 'one');
    fs.appendFileSync('a', ' two');
    equal(read('a'), 'one two');
    write('a', 'x');
    equal(read('a'), 'x');
    fs.unlinkSync('a');
    assertErrorCode('ENOENT', () => fs.statSync('a'));
  },
  'common errno values'() {
    fs.mkdirSync('d/e', { recursive: true });
    write('f', '');
    assertErrorCode('EEXIST', () => write('f', '', { flag: 'wx' }));
    assertErrorCode('EEXIST', () => fs.mkdirSync('d'));
    assertErrorCode('ENOTEMPTY', () => fs.rmdirSync('d'));
    assertErrorCode('ENOTDIR', () => fs.statSync('f/x'));
    assertErrorCode('EISDIR', () => fs.renameSync('f', 'd'));
    assertErrorCode('ENAMETOOLONG', () => write('n'.repeat(256), ''));
    assertErrorCode('EACCES', () => fs.accessSync('f', fs.constants.X_OK));
  },
  'hard links share one inode, which survives unlinking one of them'() {
    write('a', 'one');
    fs.linkSync('a', 'b');
    write('b', 'two!');
    deepEqual([read('a'), fs.statSync('a').nlink, fs.statSync('a').ino], ['two!', 2, fs.statSync('b').ino]);
    fs.renameSync('b', 'c');
    fs.unlinkSync('a');
    deepEqual([read('c'), fs.statSync('c').nlink], ['two!', 1]);
  },
  'symbolic links'() {
    write('a', 'one');
    fs.symlinkSync('a', 's');
    fs.symlinkSync('x'.repeat(4000), 'dangling');
    deepEqual([read('s'), fs.readlinkSync('dangling').length], ['one', 4000]);
    fs.lutimesSync('s', 5, 5);
    equal(fs.lstatSync('s').mtimeMs, 5000);
    ok(fs.statSync('a').mtimeMs > 5000);
  },
  'a file unlinked while open'() {
    const fd = fs.openSync('a', 'w+');
    fs.unlinkSync('a');
    fs.writeSync(fd, 'still here');
    fs.ftruncateSync(fd, 5);
    fs.fchmodSync(fd, 0o600);
    deepEqual([fs.fstatSync(fd).nlink, read(`/proc/self/fd/${fd}`), fs.readdirSync('.')], [0, 'still', []]);
  },
  'a file unlinked while open is written through /proc'() {
    const fd = fs.openSync('a', 'w+');
    fs.unlinkSync('a');
    write(`/proc/self/fd/${fd}`, 'one');
    fs.appendFileSync(`/proc/self/fd/${fd}`, ' two');
    deepEqual([fs.readFileSync(fd, 'utf8'), fs.readdirSync('.')], ['one two', []]);
  },
  'a reader keeps a file that is renamed over'() {
    write('a', 'old');
    write('b', 'newer');
    const fd = fs.openSync('a', 'r');
    fs.renameSync('b', 'a');
    deepEqual([read(fd), read('a')], ['old', 'newer']);
  },
  'a directory rename preserves its entries and working directories inside it'() {
    fs.mkdirSync('d/e', { recursive: true });
    write('d/e/f', 'one');
    equal(sh('cd d/e && mv ../../d ../../moved && echo -n two > g && cat f'), 'one');
    equal(read('moved/e/g'), 'two');
  },
  'rename flags'() {
    write('a', 'one');
    fs.mkdirSync('d');
    write('d/f', 'two');
    write('b', '');
    equal(renameat2(AT_FDCWD, 'a', AT_FDCWD, 'b', RENAME_NOREPLACE), -1);
    equal(renameat2(AT_FDCWD, 'a', AT_FDCWD, 'd', RENAME_EXCHANGE), 0);
    deepEqual([read('d'), read('a/f')], ['one', 'two']);
  },
  'names of any bytes'() {
    const names = ['\xff\xfe', 'new\nline', '-dash *', 'n'.repeat(255)];
    for (const name of names) write(Buffer.from(name, 'latin1'), name);
    deepEqual(fs.readdirSync('.', 'latin1').sort(), names.sort());
    equal(read(Buffer.from([0xff, 0xfe])), '\xff\xfe');
  },
  'times to the nanosecond, and before 1970'() {
    sh('touch -d @1234567890.123456789 a; touch -a -d @-5 a');
    const { mtimeNs, atimeNs } = fs.statSync('a', { bigint: true });
    deepEqual([mtimeNs, atimeNs], [1234567890123456789n, -5000000000n]);
  },
  "modes follow the caller's umask"() {
    const script = 'umask 0; touch a; mkdir b; umask 077; touch c; touch d; chmod 4751 d; stat -c %a a b c d';
    equal(sh(script), '666\n777\n600\n4751\n');
  },
  'a read-only file can be written by the handle that created it'() {
    const fd = fs.openSync('a', 'wx', 0o444);
    fs.writeSync(fd, 'object');
    fs.ftruncateSync(fd, 3);
    fs.fsyncSync(fd);
    equal(read('a'), 'obj');
  },
  'executables run'() {
    equal(sh('cp /bin/echo . && ./echo hi'), 'hi\n');
  },
  'a FIFO carries data'() {
    equal(sh('mkfifo p; echo through > p & cat p; stat -c %F p'), 'through\nfifo\n');
  },
  'flock is exclusive'() {
    const [first, second] = [fs.openSync('a', 'w'), fs.openSync('a', 'r')];
    const exclusiveOrFail = 2 | 4;
    deepEqual([flock(first, exclusiveOrFail), flock(second, exclusiveOrFail)], [0, -1]);
  },
  'a shared mapping writes through'() {
    write('a', 'before');
    withMapping(fs.openSync('a', 'r+'), 6, (bytes) => bytes.write('after!'));
    equal(read('a'), 'after!');
  },
  'holes, allocation and positions past 4 GiB'() {
    const [largeOffset, seekData] = [5 * 2 ** 30, 3];
    const fd = fs.openSync('sparse.log', 'w+');
    equal(fallocate(fd, 0, 0, 8192), 0);
    equal(fs.fstatSync(fd).size, 8192);
    fs.writeSync(fd, 'end', largeOffset);
    deepEqual([fs.fstatSync(fd).size, lseek(fd, 2 ** 30, seekData)], [largeOffset + 3, largeOffset]);
    fs.unlinkSync('sparse.log');
  },
  'a large directory is listed completely while its entries are unlinked'() {
    for (let i = 0; i < 600; i++) write(`file-${i}`, '');
    const directory = fs.opendirSync('.');
    for (let entry; (entry = directory.readSync());) fs.unlinkSync(entry.name);
    directory.closeSync();
    deepEqual(fs.readdirSync('.'), []);
  },
  statfs() {
    const { blocks, bfree, bsize } = fs.statfsSync('.');
    ok(blocks >= bfree && bfree > 0 && bsize >= 512);
  },
  'seeded reads, writes, truncations and mappings'() {
    for (const seed of [1, 2, 3]) exerciseFile(`file-${seed}`, seed, 400);
  },
};
