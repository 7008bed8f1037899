import { styleText } from 'node:util';
import { Box, Transform } from 'ink';
import { createContext, type ReactElement, useContext } from 'react';
import { type Line, getPlainText, type Tone } from '../../view/span.ts';
import { truncateLine, fitLine, stripZeroWidth } from '../text.ts';

type Format = Extract<Parameters<typeof styleText>[0], string>;

export type Palette = Partial<Record<Tone, Format>> & { readonly fallback?: Format };

/** Uses only the 16 ANSI colours, so that the terminal's light or dark theme applies. */
export const COLOUR_PALETTE: Palette = {
  muted: 'dim',
  strong: 'bold',
  accent: 'cyan',
  success: 'green',
  warning: 'yellow',
  error: 'red',
  actor1: 'magenta',
  actor2: 'cyan',
  actor3: 'blueBright',
  actor4: 'green',
};
/** Used if NO_COLOR is set. */
export const MONOCHROME_PALETTE: Palette = { muted: 'dim', strong: 'bold', error: 'bold' };
/** Used for the panes while a dialog is open. */
export const DIMMED_PALETTE: Palette = { fallback: 'dim' };
export const PaletteContext = createContext(MONOCHROME_PALETTE);

interface Props {
  readonly lines: readonly Line[];
  readonly width: number;
  /** Index in `lines` of the line to render in inverse video. */
  readonly selectedIndex?: number;
  /** If true, pads each line to `width` so that it overwrites the content beneath. */
  readonly isOpaque?: boolean;
}

/**
 * Renders `lines` through an Ink transform. Ink caches every string that it measures and never evicts
 * one, so passing the text as children would leak memory in a long-running TUI.
 */
export function Lines({ lines, width, selectedIndex, isOpaque }: Props): ReactElement {
  const palette = useContext(PaletteContext);
  const applyFormat = (text: string, format: Format | undefined): string =>
    format && text ? styleText(format, text, { validateStream: false }) : text;
  const renderLine = (line: Line): string =>
    line
      .map(({ text, tone }) => applyFormat(stripZeroWidth(text), palette[tone] ?? palette.fallback))
      .join('');

  const rows = lines.map((line, index) => {
    if (index === selectedIndex)
      return applyFormat(stripZeroWidth(getPlainText(fitLine(line, width))), 'inverse');
    // Ink's render time grows with every character, including trailing spaces.
    return isOpaque ? renderLine(fitLine(line, width)) : renderLine(truncateLine(line, width)).trimEnd();
  });

  return (
    <Box width={width} height={rows.length} flexShrink={0}>
      <Transform transform={(_, index) => rows[index] ?? ''}>{'.\n'.repeat(rows.length).trimEnd()}</Transform>
    </Box>
  );
}
