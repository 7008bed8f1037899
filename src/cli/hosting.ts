import { InvalidArgumentError, Option } from 'commander';
import { getErrorMessage } from '../core/errors.ts';
import { parseAddress } from '../link/address.ts';
import { trimArgument } from './options.ts';
import { printLines } from './output.ts';

export function createListenOption(): Option {
  return new Option(
    '--listen <addr:port>',
    'where to listen (default: as last time, or 0.0.0.0:8787)',
  ).argParser(parseListenAddress);
}

function parseListenAddress(text: string): string {
  try {
    parseAddress(text);
  } catch (error) {
    throw new InvalidArgumentError(getErrorMessage(error));
  }
  return trimArgument(text);
}

export function printInvite({ address, invite }: { address: string; invite: string }): void {
  printLines(
    `Hosting on ${address}. On each other machine, mount a clone of the repo and run:`,
    '',
    `  hive join ${invite}`,
    '',
    'Whoever has this invite can read the history and change the shared files. Treat it like a password.',
  );
}
