import { sanitizeConsoleOutput } from '../core/console-text.ts';
import { findSecret } from '../paths/secrets.ts';

/** A partial line is buffered up to this length, because its remainder may complete a secret. */
const MAX_BUFFERED_CHARS = 16 * 1024;
const KEY_HEADER = /-----BEGIN .{0,20}PRIVATE KEY/;
const KEY_FOOTER = /-----END /;
const KEY_BODY = /[A-Za-z0-9+/]{16}/;
const REDACTION_MARKER = '[Hive hid a secret here]';

/** Redacts lines that contain secrets from one command's output before it is shared. */
export class OutputRedactor {
  #partialLine = '';
  #isInKey = false;

  /** Appends `output` and returns the redacted complete lines. `isLast` flushes the partial line. */
  async redactChunk(output: string, { isLast }: { isLast: boolean }): Promise<string> {
    const text = this.#partialLine + output;
    const linesEnd = Math.max(text.lastIndexOf('\n'), text.lastIndexOf('\r')) + 1;
    const end = isLast || text.length - linesEnd > MAX_BUFFERED_CHARS ? text.length : linesEnd;
    const completeText = text.slice(0, end);
    this.#partialLine = text.slice(end);
    if (!this.#isInKey && !KEY_HEADER.test(completeText) && !(await containsSecret(completeText)))
      return completeText;

    let redacted = '';
    for (const line of completeText.split(/([\r\n]+)/))
      redacted += (await this.#isSecretLine(line)) ? REDACTION_MARKER : line;
    return redacted;
  }

  /**
   * Tracks PEM state, because `findSecret` matches only a complete private key and its lines may arrive
   * separately.
   */
  async #isSecretLine(line: string): Promise<boolean> {
    const isInKey = this.#isInKey || KEY_HEADER.test(line);
    this.#isInKey = isInKey && !KEY_FOOTER.test(line);
    return (isInKey && KEY_BODY.test(line)) || containsSecret(line);
  }
}

/** Returns `command`, or REDACTION_MARKER if it contains a secret. */
export async function redactCommand(command: string): Promise<string> {
  return (await containsSecret(command)) ? REDACTION_MARKER : command;
}

async function containsSecret(text: string): Promise<boolean> {
  return (await findSecret('console', Buffer.from(sanitizeConsoleOutput(text)), async () => null)) !== null;
}
