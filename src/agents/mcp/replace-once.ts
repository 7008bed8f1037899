import { UserError } from '../../core/errors.ts';

/** Operates on bytes, so the rest of `content` is preserved in any encoding. */
export function replaceOnce(content: Buffer, find: string, replacement: string): Buffer {
  // Models write LF even where they have read CRLF.
  const text = content.toString('latin1');
  const isCrlf = text.includes('\r\n') && !/(?<!\r)\n/.test(text);
  const encodeText = (value: string): Buffer => Buffer.from(isCrlf ? value.replace(/\r?\n/g, '\r\n') : value);
  const needle = encodeText(find);
  const index = content.indexOf(needle);
  if (index < 0)
    throw new UserError('That text is not in the file now. Read the file again, and copy the text exactly.');
  if (content.includes(needle, index + 1)) {
    throw new UserError('That text occurs more than once. Include more of the lines around it.');
  }
  return Buffer.concat([
    content.subarray(0, index),
    encodeText(replacement),
    content.subarray(index + needle.length),
  ]);
}
