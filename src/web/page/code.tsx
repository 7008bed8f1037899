/** @jsxImportSource preact */
import hljs from 'highlight.js/lib/common';
import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import { getBaseName } from '../../core/path.ts';
import { escapeUnprintableLines } from '../../core/terminal-text.ts';

/** Highlighting longer text would block the main thread on every save. */
const MAX_HIGHLIGHTED_CHARS = 200_000;

export function Code({ path, text }: { path: string; text: string }): VNode {
  return useMemo(() => {
    const printableText = escapeUnprintableLines(text.replaceAll('\r\n', '\n')).replace(/\n$/, '');
    const extension = getBaseName(path).split('.').at(-1)!;
    const language =
      printableText.length <= MAX_HIGHLIGHTED_CHARS && hljs.getLanguage(extension) ? extension : 'plaintext';
    // The highlighter escapes all of its input, and adds only its own spans.
    const html = hljs.highlight(printableText, { language }).value;
    return (
      <div class="code">
        <pre class="gutter" aria-hidden="true">
          {printableText
            .split('\n')
            .map((_, index) => index + 1)
            .join('\n')}
        </pre>
        <pre dangerouslySetInnerHTML={{ __html: html }} />
      </div>
    );
  }, [path, text]);
}
