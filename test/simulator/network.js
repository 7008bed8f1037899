import { hostMessage, machineMessage } from '../../src/protocol/messages.ts';
import { createSequencedChannel } from './sequenced-channel.js';

/** One endpoint of a connection that may drop, repeat, delay and reorder. */
class Endpoint {
  isOpen = true;
  other;
  #listener;

  constructor(simulation, machine, process, schema, label) {
    Object.assign(this, {
      simulation,
      machine,
      process,
      schema,
      label,
      enqueue: process.createOrderedQueue(),
    });
  }

  listen(listener) {
    this.#listener = listener;
  }

  send(numbered) {
    const { simulation, other } = this;
    const { random } = simulation;
    if (!this.isOpen || !this.process.isAlive) return;
    simulation.inspectMessage(this.label, this.schema, numbered.message);
    const networkFault =
      random.drawBoolean(simulation.networkFaultRate) && random.pick(['drop', 'repeat', 'stall', 'overtake']);
    if (networkFault) simulation.trace(`the network will ${networkFault} that`);
    if (networkFault === 'drop' || this.machine.isPartitioned) return;
    if (!other.isOpen || !other.process.isAlive)
      return void this.enqueue(simulation.delays.network(), () => this.#closed());
    const deliver = () => other.isOpen && other.#listener.message(numbered);
    if (networkFault === 'repeat' || networkFault === 'overtake')
      other.process.after(random.pickLogUniform(1, 1000), deliver);
    if (networkFault !== 'overtake')
      other.enqueue(
        networkFault === 'stall' ? random.pickLogUniform(50, 4000) : simulation.delays.network(),
        deliver,
      );
  }

  close() {
    if (this.isOpen && !this.machine.isPartitioned)
      this.other.enqueue(this.simulation.delays.network(), () => this.other.#closed());
    this.isOpen = false;
  }

  #closed() {
    if (!this.isOpen) return;
    this.isOpen = false;
    this.#listener.closed();
  }
}

/** Returns the machine's channel, and whether both endpoints are open. */
export function connect(simulation, machine) {
  const { host, process } = simulation.server;
  const machineEndpoint = new Endpoint(
    simulation,
    machine,
    machine.process,
    machineMessage,
    `${machine.name} > host`,
  );
  const hostEndpoint = new Endpoint(simulation, machine, process, hostMessage, `host > ${machine.name}`);
  [machineEndpoint.other, hostEndpoint.other] = [hostEndpoint, machineEndpoint];
  hostEndpoint.isOpen = host !== undefined && !machine.isPartitioned;
  if (hostEndpoint.isOpen) hostEndpoint.enqueue(0, () => host.accept(createSequencedChannel(hostEndpoint)));
  return {
    channel: createSequencedChannel(machineEndpoint),
    isUp: () => machineEndpoint.isOpen && hostEndpoint.isOpen && process.isAlive,
  };
}
