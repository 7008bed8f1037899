import { type ChildProcess, spawn } from 'node:child_process';

const readers = new Set<ChildProcess>();
process.on('exit', () => readers.forEach((reader) => reader.kill()));

/** Reads `fd` to EOF in a child process, which is killed when `signal` aborts or this process exits. */
export function readWithCat(fd: number, signal: AbortSignal): Promise<Buffer> {
  const reader = spawn('cat', { stdio: [fd, 'pipe', 'ignore'], cwd: '/', signal });
  const chunks: Buffer[] = [];
  readers.add(reader);
  reader.stdout!.on('data', (chunk: Buffer) => chunks.push(chunk));
  return new Promise<Buffer>((resolve, reject) => {
    reader.on('error', reject);
    reader.on('close', (code) => {
      if (code === 0) resolve(Buffer.concat(chunks));
      else
        reject(
          Object.assign(new Error('The read of the control file was aborted.'), { code: 'ECONNABORTED' }),
        );
    });
  }).finally(() => readers.delete(reader));
}
