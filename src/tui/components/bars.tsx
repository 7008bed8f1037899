import type { ReactElement } from 'react';
import { formatRepoLocation, formatSettings, formatCommitStatus } from '../../view/header.ts';
import { type Line, createSpan } from '../../view/span.ts';
import type { Session } from '../session.ts';
import { createPadding, truncateLine, justifyLine, measureLine } from '../text.ts';
import { formatTextField } from './dialog-box.tsx';
import { Lines } from './lines.tsx';

export function Header({ session }: { session: Session }): ReactElement {
  const width = session.terminal.size.columns - 2;
  const commitStatus = truncateLine(formatCommitStatus(session.live), Math.floor(width * 0.75), 'start');
  const repoLocation = [createSpan('⬢ ', 'warning'), ...formatRepoLocation(session.live.state)];
  const locationAndSettings = [...repoLocation, createPadding(2), ...formatSettings(session.live.state)];
  const left =
    measureLine(locationAndSettings) + measureLine(commitStatus) < width ? locationAndSettings : repoLocation;
  return <Bar lines={[justifyLine(left, commitStatus, width), ...session.banners]} width={width} />;
}

export function Footer({ session }: { session: Session }): ReactElement {
  const width = session.terminal.size.columns - 2;
  return <Bar lines={[formatFooter(session, width)]} width={width} />;
}

function Bar({ lines, width }: { lines: readonly Line[]; width: number }): ReactElement {
  return <Lines lines={lines.map((line) => [createPadding(1), ...line])} width={width + 1} />;
}

function formatFooter(session: Session, width: number): Line {
  const { dialog, filterField, notice, selection } = session;
  if (filterField) {
    const keys = formatKeyHints(['Enter', 'keep'], ['Esc', 'clear']);
    return justifyLine(
      [createSpan('/', 'accent'), ...formatTextField(filterField, width - measureLine(keys) - 2)],
      keys,
      width,
    );
  }
  if (notice) return [notice];
  if (dialog?.type === 'prompt') return formatKeyHints(['Enter', 'confirm'], ['Esc', 'cancel']);
  if (dialog) return formatKeyHints(['Esc', dialog.choices.length > 0 ? 'cancel' : 'close']);

  const right = session.pager
    ? formatKeyHints(['j k', 'scroll'], ['?', 'help'])
    : formatKeyHints(['?', 'help'], ['q', 'quit']);
  let left: Line = selection.filter ? [createSpan(`/${selection.filter}  `, 'warning')] : [];
  for (const { keys, label, getAction } of session.bindings) {
    if (!label || typeof getAction(session, keys[0]!) === 'string') continue;
    const extended = [...left, ...formatKeyHints([keys[0]!, label]), createPadding(2)];
    if (measureLine(extended) + measureLine(right) >= width) break;
    left = extended;
  }
  return justifyLine(left, right, width);
}

function formatKeyHints(...pairs: [key: string, label: string][]): Line {
  return pairs.flatMap(([key, label], index) => [
    createPadding(index && 2),
    createSpan(key, 'accent'),
    createSpan(` ${label}`, 'muted'),
  ]);
}
