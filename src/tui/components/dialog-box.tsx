import { Box } from 'ink';
import type { ReactElement } from 'react';
import { type Line, createSpan } from '../../view/span.ts';
import type { Dialog, TextField } from '../dialog.ts';
import { FRAME_COLUMNS, type Size } from '../layout.ts';
import { truncateLine, measureLine, wrapLine } from '../text.ts';
import { Frame } from './frame.tsx';

const MAX_WIDTH = 76;

export function DialogBox({ dialog, size }: { dialog: Dialog; size: Size }): ReactElement {
  const isBorderless = dialog.type === 'menu' && dialog.isBorderless;
  const width = isBorderless ? size.columns : Math.min(MAX_WIDTH, size.columns - 4);
  const contentWidth = width - FRAME_COLUMNS;
  const body = dialog.type === 'menu' ? dialog.body : [[createSpan(dialog.hint, 'muted')]];
  const controls =
    dialog.type === 'menu'
      ? dialog.choices.map(({ key, label }) => [createSpan(`${key}  `, 'accent'), createSpan(label)])
      : [[createSpan('> ', 'accent'), ...formatTextField(dialog.field, contentWidth - 2)]];
  const text = body
    .flatMap((line) => wrapLine(line, contentWidth))
    .slice(0, Math.max(1, size.rows - controls.length - 5));
  const lines = controls.length > 0 ? [...text, [], ...controls] : text;

  return (
    <Box
      position="absolute"
      width={size.columns}
      height={size.rows}
      alignItems="center"
      justifyContent="center"
    >
      <Frame
        slot={{ width, lineCount: lines.length, sharesTop: false, sharesBottom: false }}
        title={[createSpan(dialog.title, 'strong')]}
        isFocused
        isOpaque
        isBorderless={isBorderless}
        lines={lines}
      />
    </Box>
  );
}

/** Truncates the text before the cursor so that the cursor stays within `width` columns. */
export function formatTextField({ before, after }: TextField, width: number): Line {
  const tail = truncateLine([createSpan(after)], Math.floor(width / 3));
  return [
    ...truncateLine([createSpan(before)], width - measureLine(tail) - 1, 'start'),
    createSpan('▏', 'accent'),
    createSpan(after),
  ];
}
