/** Returns the line ending to use for insertions into `text`. */
export function detectNewline(text: string): string {
  return text.includes('\r\n') ? '\r\n' : '\n';
}
