import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { getErrorCode, getErrorMessage, UserError } from '../core/errors.ts';
import { type ControlArgs, controlArgs } from '../protocol/control.ts';
import type { HiveState } from '../protocol/state.ts';
import type { ControlClient } from '../view/control-client.ts';
import { getRejectionReason, SECURITY_HEADERS } from './access.ts';
import { startStatePoller } from './state-poller.ts';

const ASSETS = [
  ['', 'index.html', 'text/html; charset=utf-8'],
  ['page.js', 'page.js', 'text/javascript; charset=utf-8'],
  ['page.css', 'page.css', 'text/css; charset=utf-8'],
  ['icon.svg', 'icon.svg', 'image/svg+xml'],
] as const;

/** The operations exposed over HTTP. The daemon excludes local and withheld files from their results. */
const READ_ONLY_OPERATIONS = ['state', 'files', 'file', 'diff', 'leaseConsole'] as const;

interface HttpResponse {
  readonly status: number;
  readonly contentType: string;
  readonly body: string | Buffer;
}

export interface WebServerOptions {
  readonly callDaemon: ControlClient;
  readonly state: HiveState;
  /** Contains the built files listed in ASSETS. */
  readonly assetDirectory: string;
  /** 0 selects an ephemeral port. */
  readonly port: number;
}

export async function startWebServer({
  callDaemon,
  state,
  assetDirectory,
  port,
}: WebServerOptions): Promise<{ link: string; close(): void }> {
  const token = randomBytes(24).toString('base64url');
  const assetsByRoute = new Map<string, HttpResponse>();
  for (const [route, name, contentType] of ASSETS) {
    assetsByRoute.set(route, { status: 200, contentType, body: await readFile(join(assetDirectory, name)) });
  }

  async function handleRequest(request: IncomingMessage, signal: AbortSignal): Promise<HttpResponse> {
    const [, requestToken = '', route, query] =
      /^\/([^/?]*)(?:\/([^?]*))?(?:\?(.*))?$/.exec(request.url!) ?? [];
    const rejectionReason = getRejectionReason(request, requestToken, token);
    if (rejectionReason) return createTextResponse(403, rejectionReason);
    if (request.method !== 'GET' && request.method !== 'HEAD')
      return createTextResponse(405, 'This page is read-only.');
    if (route === undefined) return createTextResponse(404, 'Add the "/" that ends the link.');
    const op = READ_ONLY_OPERATIONS.find((name) => route === `api/${name}`);
    if (!op) return assetsByRoute.get(route) ?? createTextResponse(404, 'Page not found.');

    const args = controlArgs[op].safeParse(JSON.parse(new URLSearchParams(query).get('args') ?? '{}'));
    if (!args.success) return createTextResponse(400, `Invalid arguments for "${op}".`);
    const result = await (op === 'state'
      ? waitForState((args.data as { after?: number }).after, signal)
      : callDaemon(op, args.data as ControlArgs<typeof op>, signal));
    return { status: 200, contentType: 'application/json', body: JSON.stringify(result) };
  }

  const server = createServer((request, response) => {
    const requestController = new AbortController();
    response.on('close', () => requestController.abort());
    void handleRequest(request, requestController.signal)
      .catch((error: unknown) => createTextResponse(getHttpStatus(error), getErrorMessage(error)))
      .then(({ status, contentType, body }) =>
        response.writeHead(status, { ...SECURITY_HEADERS, 'Content-Type': contentType }).end(body),
      );
  });
  await once(server.listen(port, '127.0.0.1'), 'listening').catch((error: unknown) => {
    throw new UserError(
      `Cannot listen on port ${port} (${getErrorCode(error)}). Pick another with --port, or leave it out.`,
    );
  });
  const pollController = new AbortController();
  const waitForState = startStatePoller(callDaemon, state, pollController.signal);

  return {
    link: `http://127.0.0.1:${(server.address() as AddressInfo).port}/${token}/`,
    close() {
      pollController.abort();
      server.close().closeAllConnections();
    },
  };
}

function createTextResponse(status: number, body: string): HttpResponse {
  return { status, contentType: 'text/plain; charset=utf-8', body };
}

function getHttpStatus(error: unknown): number {
  return error instanceof UserError ? 409 : error instanceof SyntaxError ? 400 : 500;
}
