import { constants } from 'node:crypto';

/**
 * TLS with the invite's key as the pre-shared key (RFC 7905), for mutual authentication, and ECDHE for forward
 * secrecy. TLS 1.3 is disabled because it lets a server present a certificate instead. Session tickets are disabled
 * because they would stay valid after a key rotation.
 */
export const TLS_OPTIONS = {
  ciphers: 'ECDHE-PSK-CHACHA20-POLY1305',
  minVersion: 'TLSv1.2',
  maxVersion: 'TLSv1.2',
  secureOptions: constants.SSL_OP_NO_TICKET | constants.SSL_OP_NO_RENEGOTIATION,
} as const;

export const HANDSHAKE_TIMEOUT_MS = 10_000;
