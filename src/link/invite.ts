import { createHash } from 'node:crypto';
import { UserError } from '../core/errors.ts';
import { MAX_INVITE_ADDRESSES } from './address.ts';

const PREFIX = 'hive1_';
export const HOST_ID_BYTES = 8;
export const KEY_BYTES = 32;
/** The checksum distinguishes a corrupted invite from a rotated one. */
const CHECKSUM_BYTES = 3;

export interface HostKey {
  /** Not secret. Distinguishes this host from another Hive at the same address. */
  readonly hostId: Buffer;
  readonly key: Buffer;
}

export interface Invite extends HostKey {
  readonly addresses: readonly string[];
}

/** Returns a single token that needs no shell quoting. */
export function formatInvite({ hostId, key, addresses }: Invite): string {
  const body = Buffer.concat([hostId, key, Buffer.from(addresses.join(' '))]);
  return PREFIX + Buffer.concat([computeChecksum(body), body]).toString('base64url');
}

export function parseInvite(inviteText: string): Invite {
  const token = inviteText.replace(/[\s\p{Cf}\p{Quotation_Mark}`]/gu, '');
  if (!token.startsWith(PREFIX)) {
    throw new UserError(`That is not an invite: one starts with ${PREFIX}. Run \`hive invite\` on the host.`);
  }
  const bytes = Buffer.from(token.slice(PREFIX.length), 'base64url');
  const body = bytes.subarray(CHECKSUM_BYTES);
  const addressesOffset = HOST_ID_BYTES + KEY_BYTES;
  if (body.length <= addressesOffset || !computeChecksum(body).equals(bytes.subarray(0, CHECKSUM_BYTES))) {
    throw new UserError('This invite is cut short or mistyped. Copy all of it again from `hive invite`.');
  }
  return {
    hostId: body.subarray(0, HOST_ID_BYTES),
    key: body.subarray(HOST_ID_BYTES, addressesOffset),
    addresses: body.toString('utf8', addressesOffset).split(' ', MAX_INVITE_ADDRESSES),
  };
}

function computeChecksum(body: Buffer): Buffer {
  return createHash('sha256').update(body).digest().subarray(0, CHECKSUM_BYTES);
}
