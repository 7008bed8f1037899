import type { ControlClient } from '../../view/control-client.ts';

export const callDaemon: ControlClient = async (op, args, signal) => {
  const query = new URLSearchParams({ args: JSON.stringify(args) });
  const response = await fetch(`api/${op}?${query}`, { signal }).catch(() => {
    throw new Error('"hive web" has stopped. Run it again, and open its new link.');
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
};
