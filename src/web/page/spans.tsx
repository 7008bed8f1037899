/** @jsxImportSource preact */
import type { VNode } from 'preact';
import type { Line } from '../../view/span.ts';

export function Spans({ line }: { line: Line }): VNode {
  return (
    <>
      {line.map(({ text, tone }) => (
        <span class={tone}>{text}</span>
      ))}
    </>
  );
}
