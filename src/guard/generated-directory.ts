import { getBaseName, getParentPath, type Path } from '../core/path.ts';
import { type Caller, type GeneratedFiles, type GeneratedFile, type DenialCode, WAIT } from '../fs/gate.ts';
import type { Guard } from './guard.ts';

const CONTROL = 'control';
const MAX_REQUEST_BYTES = 8 * 1024 * 1024;
const NEWLINE = 10;

/** Serves `.hive/`: forwards each open file to the main thread as a request, and buffers the response. */
export class GeneratedDirectory implements GeneratedFiles {
  private files = new Set<Path>();
  private directories = new Map<Path, Set<Path>>();
  private lastId = 0;
  private readonly responses = new Map<number, Uint8Array | undefined>();

  constructor(private readonly guard: Guard) {
    this.setFiles([]);
  }

  setFiles(paths: readonly Path[]): void {
    this.files = new Set([CONTROL, ...paths]);
    this.directories = new Map([
      ['', new Set(['conflicts'])],
      ['conflicts', new Set()],
    ]);
    for (const file of paths) {
      for (let path = file; path !== ''; path = getParentPath(path)) {
        const names = this.directories.get(getParentPath(path)) ?? new Set();
        this.directories.set(getParentPath(path), names.add(getBaseName(path)));
      }
    }
  }

  sendResponse(id: number, bytes: Uint8Array): void {
    if (this.responses.has(id)) this.responses.set(id, bytes);
  }

  getEntryType(path: Path): 'file' | 'directory' | undefined {
    return this.directories.has(path) ? 'directory' : this.files.has(path) ? 'file' : undefined;
  }

  list(directory: Path): readonly Path[] {
    return [...(this.directories.get(directory) ?? [])];
  }

  open(caller: Caller, path: Path, forWriting: boolean): DenialCode | typeof WAIT | GeneratedFile {
    if (forWriting !== (path === CONTROL)) return 'EPERM';
    const identity = this.guard.identify(caller, true);
    if (!identity) return WAIT;
    const { eventQueue } = this.guard.context;
    const id = ++this.lastId;
    const actor = identity.actor.name;
    let request: Buffer | null = Buffer.alloc(0);
    this.responses.set(id, undefined);
    if (!forWriting) eventQueue.push({ type: 'generated-file-opened', id, actor, path });
    return {
      write: (bytes) => {
        if (!request) return;
        request = Buffer.concat([request, bytes]);
        if (request.at(-1) !== NEWLINE && request.length <= MAX_REQUEST_BYTES) return;
        eventQueue.push({ type: 'control-request', id, actor, pid: identity.pid, text: request.toString() });
        request = null;
      },
      read: (offset, size) => this.responses.get(id)?.subarray(offset, offset + size) ?? WAIT,
      close: () => {
        if (!this.responses.get(id)) eventQueue.push({ type: 'client-closed', id });
        this.responses.delete(id);
      },
    };
  }
}
