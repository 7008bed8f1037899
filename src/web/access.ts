import { timingSafeEqual } from 'node:crypto';
import type { IncomingMessage } from 'node:http';

/** Accepts any port, so that the page works through an SSH tunnel. */
const LOOPBACK_HOST = /^(127\.0\.0\.1|localhost)(:\d+)?$/;

export const SECURITY_HEADERS = {
  'Content-Security-Policy':
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  'Referrer-Policy': 'no-referrer',
  'X-Content-Type-Options': 'nosniff',
  'Cross-Origin-Opener-Policy': 'same-origin',
  'Cross-Origin-Resource-Policy': 'same-origin',
  'Cache-Control': 'no-store',
};

/**
 * Returns undefined if the request is authorized. The Host check prevents DNS rebinding, and `token`
 * excludes other local users.
 */
export function getRejectionReason(
  { headers }: IncomingMessage,
  requestToken: string,
  token: string,
): string | undefined {
  if (!LOOPBACK_HOST.test(headers.host ?? '')) return 'This page is served only as 127.0.0.1 or localhost.';
  if (headers.origin !== undefined && headers.origin !== `http://${headers.host}`) {
    return 'Cross-origin requests are not allowed.';
  }
  const [actual, expected] = [Buffer.from(requestToken), Buffer.from(token)];
  if (actual.length === expected.length && timingSafeEqual(actual, expected)) return undefined;
  return 'The token in this link is invalid or expired. Open the link that "hive web" printed.';
}
