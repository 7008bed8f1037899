/** Numbers the outgoing messages of one connection, and checks the order of incoming ones. */
export class Sequence {
  #sent = 0;
  #received = 0;

  /** Returns the sequence number for the next outgoing message. */
  next() {
    return ++this.#sent;
  }

  /** Classifies the sequence number of an incoming message as 'next', 'repeat' or 'gap'. */
  classifyNumber(number) {
    if (number <= this.#received) return 'repeat';
    if (number > this.#received + 1) return 'gap';
    this.#received = number;
    return 'next';
  }
}
