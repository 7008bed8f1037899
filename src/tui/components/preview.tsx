import type { ReactElement } from 'react';
import type { Slot } from '../layout.ts';
import { buildPage } from '../page.ts';
import { Pager } from '../pager.ts';
import type { Session } from '../session.ts';
import { dropLeadingGraphemes } from '../text.ts';
import { Frame } from './frame.tsx';

/** Renders the selected item's page: beside the panes on a wide terminal, or full-screen in the pager. */
export function Preview({ session, slot }: { session: Session; slot: Slot }): ReactElement {
  const { title, lines } = buildPage(session, slot);
  const isFocused = !!session.pager && !session.dialog;
  const pager = session.pager ?? new Pager(session.item ?? 'help');
  const scrollTop = pager.getScrollTop(lines.length, slot.lineCount);
  const visibleLines = lines.slice(scrollTop, scrollTop + slot.lineCount);
  return (
    <Frame
      slot={slot}
      title={[{ ...title, tone: isFocused ? 'success' : 'strong' }]}
      positionLabel={
        lines.length > slot.lineCount
          ? `${scrollTop + 1}-${scrollTop + visibleLines.length} of ${lines.length}`
          : ''
      }
      isFocused={isFocused}
      lines={visibleLines.map((line) => dropLeadingGraphemes(line, pager.scrollLeft))}
    />
  );
}
