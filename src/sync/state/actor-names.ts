import type { Holder } from '../../protocol/holder.ts';

/** Formats actors as this machine shows them: `NAME`, or `NAME@MACHINE` for another machine's. */
export class ActorNames {
  constructor(
    private readonly machineId: string,
    private readonly machineNames: ReadonlyMap<string, string>,
  ) {}

  format({ machine, actor }: Holder): string {
    return machine === this.machineId ? actor : `${actor}@${this.formatMachine(machine)}`;
  }

  parse(name: string): Holder {
    for (const machine of this.machineNames.keys()) {
      const suffix = `@${this.formatMachine(machine)}`;
      if (name.endsWith(suffix)) return { machine, actor: name.slice(0, -suffix.length) };
    }
    return { machine: this.machineId, actor: name };
  }

  /** Two clones on one computer have the same name, so a prefix of `id` distinguishes them. */
  formatMachine(id: string): string {
    const name = this.machineNames.get(id) ?? 'unknown';
    for (const [otherId, otherName] of this.machineNames)
      if (otherId !== id && otherName === name) return `${name}-${id.slice(0, 4)}`;
    return name;
  }
}

/** Drops the other fields of an overlay entry, lock or event. */
export function toHolder({ machine, actor }: Holder): Holder {
  return { machine, actor };
}
