import { networkInterfaces } from 'node:os';
import { UserError } from '../core/errors.ts';

export const DEFAULT_PORT = 8787;
export const MAX_INVITE_ADDRESSES = 16;

export interface Address {
  readonly host: string;
  readonly port: number;
}

/** Parses `HOST`, `HOST:PORT` or `[IPV6]:PORT`, with an optional URL scheme. */
export function parseAddress(text: string): Address {
  const url = URL.parse(`hive://${text.trim().replace(/^[a-z]+:\/\//i, '')}`);
  if (!url?.hostname || /^\d+$/.test(url.hostname) || url.pathname.length > 1) {
    throw new UserError(
      `"${text}" is not an address. Write it as HOST:PORT, such as 127.0.0.1:${DEFAULT_PORT}.`,
    );
  }
  return { host: url.hostname.replace(/^\[|\]$/g, ''), port: url.port ? Number(url.port) : DEFAULT_PORT };
}

export function formatAddress({ host, port }: Address): string {
  return host.includes(':') ? `[${host}]:${port}` : `${host}:${port}`;
}

/** Returns the addresses at which clients may reach a host listening on `address`, with loopback last. */
export function getReachableAddresses(address: string, interfaces = networkInterfaces()): string[] {
  const { host, port } = parseAddress(address);
  if (host !== '0.0.0.0' && host !== '::') return [address];
  const externalAddresses = Object.values(interfaces)
    .flatMap((entries) => entries ?? [])
    .filter((entry) => !entry.internal && (entry.family === 'IPv4' || (host === '::' && !entry.scopeid)))
    .map((entry) => entry.address);
  return [...externalAddresses.slice(0, MAX_INVITE_ADDRESSES - 1), '127.0.0.1'].map((host) =>
    formatAddress({ host, port }),
  );
}
