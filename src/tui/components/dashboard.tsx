import { Box, useInput } from 'ink';
import type { ReactElement } from 'react';
import { createSpan } from '../../view/span.ts';
import { parseKeyNames } from '../key-names.ts';
import { handleKey } from '../handle-key.ts';
import type { Session } from '../session.ts';
import { wrapLine } from '../text.ts';
import { Footer, Header } from './bars.tsx';
import { DialogBox } from './dialog-box.tsx';
import { DIMMED_PALETTE, Lines, type Palette, PaletteContext } from './lines.tsx';
import { Pane } from './pane.tsx';
import { Preview } from './preview.tsx';

const MIN_SIZE = { columns: 30, rows: 8 };

export function Dashboard({ session, palette }: { session: Session; palette: Palette }): ReactElement {
  useInput((input, key) => {
    for (const name of parseKeyNames(input, key)) handleKey(session, name);
    session.handleChange();
  });

  const { dialog, selection, terminal } = session;
  const { columns, rows } = terminal.size;
  if (columns < MIN_SIZE.columns || rows < MIN_SIZE.rows) {
    return (
      <Lines lines={wrapLine([createSpan('This window is too small. q quits.')], columns)} width={columns} />
    );
  }
  return (
    <PaletteContext value={palette}>
      <Box flexDirection="column" width={columns} height={rows}>
        <Header session={session} />
        <PaletteContext value={dialog ? DIMMED_PALETTE : palette}>
          <Box>
            {session.slots.map((column, index) => (
              <Box key={index} flexDirection="column">
                {column.map((slot) =>
                  slot.id === 'preview' ? (
                    <Preview key={slot.id} session={session} slot={slot} />
                  ) : (
                    <Pane
                      key={slot.id}
                      id={slot.id}
                      slot={slot}
                      selection={selection}
                      isFocused={slot.id === selection.focus && !dialog}
                    />
                  ),
                )}
              </Box>
            ))}
          </Box>
        </PaletteContext>
        <Footer session={session} />
        {dialog && <DialogBox dialog={dialog} size={terminal.size} />}
      </Box>
    </PaletteContext>
  );
}
