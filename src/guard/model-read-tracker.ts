import type { Path } from '../core/path.ts';

/** Records which files each agent's model has seen, as reported by hooks. Its tools open many more. */
export class ModelReadTracker {
  /** Maps path, then actor, to the other actor that last changed the file since the read, or null. */
  private readonly files = new Map<Path, Map<string, string | null>>();

  recordRead(actor: string, path: Path): void {
    this.files.set(path, (this.files.get(path) ?? new Map()).set(actor, null));
  }

  recordChange(path: Path, changedBy: string): void {
    const readers = this.files.get(path);
    for (const actor of readers?.keys() ?? []) if (actor !== changedBy) readers!.set(actor, changedBy);
  }

  findWriterSinceRead(actor: string, path: Path): string | null {
    return this.files.get(path)?.get(actor) ?? null;
  }

  /** Lists the paths that changed after the model of `actor` saw them. */
  listOutdatedPaths(actor: string): Path[] {
    return [...this.files.keys()].filter((path) => this.findWriterSinceRead(actor, path) !== null);
  }

  removeFile(path: Path): void {
    this.files.delete(path);
  }

  removeActor(actor: string): void {
    for (const [path, readers] of this.files)
      if (readers.delete(actor) && readers.size === 0) this.files.delete(path);
  }
}
