import { Box } from 'ink';
import type { ReactElement } from 'react';
import { type Line, createSpan } from '../../view/span.ts';
import { FRAME_COLUMNS, type Slot } from '../layout.ts';
import { createPadding, truncateLine, measureLine } from '../text.ts';
import { Lines } from './lines.tsx';

interface Props {
  readonly slot: Omit<Slot, 'id'>;
  readonly title: Line;
  /** Scroll position, right-aligned in the top border. */
  readonly positionLabel?: string;
  readonly isFocused: boolean;
  readonly lines: readonly Line[];
  readonly selectedIndex?: number;
  readonly isOpaque?: boolean;
  readonly isBorderless?: boolean;
}

/** A box with `title` in its top border, which Ink's borders do not support. */
export function Frame({
  slot,
  title,
  positionLabel = '',
  isFocused,
  isBorderless,
  lines,
  ...content
}: Props): ReactElement {
  const { width, sharesTop, sharesBottom } = slot;
  const formatBorder = (text: string): Line => [createSpan(text, isFocused ? 'success' : 'muted')];
  const sideBorder = (
    <Lines
      lines={Array<Line>(slot.lineCount).fill(formatBorder(isBorderless ? ' ' : '│'))}
      width={1}
      isOpaque
    />
  );

  const right =
    positionLabel && positionLabel.length < width / 3 ? [createSpan(` ${positionLabel} `, 'muted')] : [];
  const left = [createPadding(1), ...truncateLine(title, width - measureLine(right) - 6), createPadding(1)];
  const rule = '─'.repeat(Math.max(0, width - measureLine(left) - measureLine(right) - 4));
  const top = [
    ...formatBorder(sharesTop ? '├─' : '╭─'),
    ...left,
    ...formatBorder(rule),
    ...right,
    ...formatBorder(sharesTop ? '─┤' : '─╮'),
  ];
  const rows = Array.from({ length: slot.lineCount }, (_, index) => [
    createPadding(1),
    ...truncateLine(lines[index] ?? [], width - FRAME_COLUMNS),
  ]);

  return (
    <Box flexDirection="column" flexShrink={0}>
      <Lines lines={[top]} width={width} />
      <Box>
        {sideBorder}
        <Lines lines={rows} width={width - 2} {...content} />
        {sideBorder}
      </Box>
      {!sharesBottom && (
        <Lines lines={[formatBorder(`╰${'─'.repeat(Math.max(0, width - 2))}╯`)]} width={width} />
      )}
    </Box>
  );
}
