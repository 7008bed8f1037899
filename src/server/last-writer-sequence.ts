/** The highest sequence number or timestamp recorded, queryable with any one machine's records excluded. */
export class LastWriterSequence {
  #machine: string | undefined;
  #sequence: number;
  #otherMachineSequence: number;

  constructor(sequence = -Infinity) {
    this.#sequence = this.#otherMachineSequence = sequence;
  }

  record(machine: string | undefined, sequence: number): void {
    if (machine === this.#machine) {
      this.#sequence = Math.max(this.#sequence, sequence);
    } else if (sequence >= this.#sequence) {
      this.#otherMachineSequence = this.#sequence;
      this.#machine = machine;
      this.#sequence = sequence;
    } else {
      this.#otherMachineSequence = Math.max(this.#otherMachineSequence, sequence);
    }
  }

  merge(other: LastWriterSequence): void {
    this.record(other.#machine, other.#sequence);
    this.record(undefined, other.#otherMachineSequence);
  }

  getLatestExcluding(machine: string): number {
    return machine === this.#machine ? this.#otherMachineSequence : this.#sequence;
  }
}
