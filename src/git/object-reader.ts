import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import { GitError } from './git-error.ts';
import type { GitRunner } from './run-git.ts';

interface GitObject {
  readonly id: string;
  readonly bytes: Buffer;
}

/**
 * Reads objects through one `git cat-file --batch` process, spawned on first use. The caller must call
 * `close`.
 */
export class ObjectReader {
  readonly #git: GitRunner;
  #child: ChildProcessWithoutNullStreams | undefined;
  #output: AsyncIterator<Buffer, undefined> | undefined;
  #buffer: Buffer = Buffer.alloc(0);
  #lastRead: Promise<unknown> = Promise.resolve();
  #errorMessage = '';

  constructor(git: GitRunner) {
    this.#git = git;
  }

  /** Safe to call concurrently. `name` is an object id with an optional suffix such as `^{tree}`. */
  read(name: string): Promise<GitObject> {
    this.#child ??= this.#start();
    this.#child.stdin.write(`${name}\n`);
    const object = this.#lastRead.then(() => this.#readNextObject());
    this.#lastRead = object;
    return object;
  }

  close(): void {
    this.#child?.stdin.end();
    this.#child?.stdout.destroy();
  }

  #start(): ChildProcessWithoutNullStreams {
    const child = this.#git.start(['cat-file', '--batch']);
    child.on('error', (error) => (this.#errorMessage = error.message));
    child.stderr.on('data', (chunk: Buffer) => (this.#errorMessage = chunk.toString()));
    this.#output = child.stdout[Symbol.asyncIterator]() as AsyncIterator<Buffer, undefined>;
    return child;
  }

  async #readNextObject(): Promise<GitObject> {
    while (!this.#buffer.includes('\n')) await this.#fillBuffer(this.#buffer.length + 1);
    const start = this.#buffer.indexOf('\n') + 1;
    const header = this.#buffer.toString('latin1', 0, start - 1);
    const [id = '', , size] = header.split(' ');
    if (size === undefined) throw new GitError('cat-file', header);
    const end = start + Number(size);
    await this.#fillBuffer(end + 1);
    const bytes = this.#buffer.subarray(start, end);
    this.#buffer = this.#buffer.subarray(end + 1);
    return { id, bytes };
  }

  async #fillBuffer(length: number): Promise<void> {
    const chunks = [this.#buffer];
    for (let size = this.#buffer.length; size < length;) {
      const { value } = await this.#output!.next();
      if (!value) throw new GitError('cat-file', this.#errorMessage || 'unexpected end of output');
      chunks.push(value);
      size += value.length;
    }
    if (chunks.length > 1) this.#buffer = Buffer.concat(chunks);
  }
}
