import { Sequence } from './sequence.js';

/** Makes a Channel of a transport that may drop, repeat or reorder whole messages. */
export function createSequencedChannel(transport) {
  const sequence = new Sequence();
  const send = (message) => transport.send({ number: sequence.next(), message });
  return {
    send,
    sendBatched: send,
    sendBulk: send,
    close: () => transport.close(),
    listen(listener) {
      let open = true;
      const closed = (refusal) => {
        if (!open) return;
        open = false;
        listener.closed(refusal);
      };
      transport.listen({
        message({ number, message }) {
          if (!open) return;
          const classification = sequence.classifyNumber(number);
          if (classification === 'next') listener.message(message);
          if (classification !== 'gap') return;
          closed();
          transport.close();
        },
        activity: () => listener.activity(),
        closed,
      });
    },
  };
}
